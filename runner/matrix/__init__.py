"""`repro matrix`: cases and their workarounds across releases."""

from repro.runner.matrix.measuring import Cell, Matrix, matrix, publish_results, select_cases
from repro.runner.matrix.rows import Coverage

__all__ = ["Cell", "Coverage", "Matrix", "matrix", "publish_results", "select_cases"]
