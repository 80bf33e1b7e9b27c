"""One module for each command. It parses the options, calls the work and emits the report.

Each imports its work inside the function, which keeps `--help` instant.
"""
