"""One module for each value of --format. Each has a function `write(report)`."""

FORMATS = ("text", "markdown", "json")
FOR_PROGRAMS = ("json",)
"""These write exactly one document, also for several targets and when repro cannot tell."""
