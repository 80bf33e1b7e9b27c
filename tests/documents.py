"""Notebooks and reports for tests."""

import json


def notebook(*cells):
    """A cell that begins with `# ` is Markdown. A dict gives more than the source."""
    listed = []
    for cell in ({"source": cell} if isinstance(cell, str) else cell for cell in cells):
        kind = "markdown" if cell["source"].startswith("# ") else "code"
        listed.append({**cell, "cell_type": kind, "source": cell["source"].splitlines(keepends=True)})
    return json.dumps({"cells": listed})


def fenced(code, language="python"):
    return f"```{language}\n{code}\n```\n"
