"""`repro matrix`: cases and their workarounds across releases."""

from repro.runner.matrix.measuring import Cell, Coverage, Matrix, matrix, publish_results, select_cases

__all__ = ["Cell", "Coverage", "Matrix", "matrix", "publish_results", "select_cases"]
