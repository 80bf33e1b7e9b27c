"""Comments that ask to ignore a line."""

import io
import re
import tokenize

from repro.registry.code.sources import CodeCell

_COMMENT = re.compile(r"#\s*repro:\s*ignore\b(?:\[[\w, -]*\])?[\s:=,-]*(?P<reason>.*?)\s*(?:# .*)?$")


def reasons_in(cell: CodeCell) -> dict[int, str]:
    """By line, and empty where the comment gives none. A comment on a line of its own is about the next line."""
    tokens = tokenize.generate_tokens(io.StringIO(cell.text).readline) if "repro:" in cell.text else ()
    comments = ((token, _COMMENT.search(token.string)) for token in tokens if token.type == tokenize.COMMENT)
    return {token.start[0] + token.line.lstrip().startswith("#"): found["reason"] for token, found in comments if found}
