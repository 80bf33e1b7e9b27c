"""The code and the versions in a notebook, a transcript of a session, or a report."""

from repro.registry.documents.document import Document
from repro.registry.documents.reading import read_document

__all__ = ["Document", "read_document"]
