"""One module for each value of --format. Each has a function `write(report)`."""

FORMATS = ("text", "markdown", "json")
ANNOTATING = ("github", "sarif")
"""Only a command whose report has annotations offers these."""
FOR_PROGRAMS = ("json", "sarif")
"""These write exactly one document, also for several targets and when repro cannot tell."""
