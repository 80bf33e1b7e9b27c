"""One module for each value of --format. Each has a function `write(report)`."""

FORMATS = ("text", "markdown", "json")
