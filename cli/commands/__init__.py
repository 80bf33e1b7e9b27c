"""One module for each command: it parses the options, calls the work and returns the report."""
