# /// script
# requires-python = ">=3.9"
# dependencies = ["numpy", "pyarrow"]
#
# [tool.repro]
# title = "An older pyarrow cannot be imported beside NumPy 2: a module compiled using NumPy 1.x cannot be run"
# source = "https://github.com/spyder-ide/spyder/issues/23259"
# package = "numpy"
# range = ">=1.26.4"
# reported = { numpy = "2.2.0" }
# expect = "bug"
# hold = { pyarrow = "14.0.2" }
# applies = ["pyarrow<16"]
# concerns = [
#   "pyarrow", "pandas", "datasets", "sklearn", "streamlit", "evaluate", "trl", "sentence_transformers", "setfit",
#   "unsloth", "axolotl", "lm_eval", "mteb",
# ]
# kind = "breaking-change"
# cause = """NumPy 2 changed its C interface, and refuses extension modules that were compiled against NumPy 1. \
#   Older wheels of pyarrow are such modules, and do not cap the dependency."""
# departures = ["pyarrow is imported directly, rather than through pandas, and held at a release built for NumPy 1."]
# related = ["numpy-old-pandas"]
# symptoms = [{ match = 'A module that was compiled using NumPy 1\.x cannot be run in' }]
#
# [tool.repro.workarounds.new-pyarrow]
# description = "Upgrade pyarrow to 16.1.0."
# hold = { pyarrow = "16.1.0" }
# ///
"""Upgrading NumPy alone should leave pyarrow, which pandas and datasets import, working."""

import numpy as np
import pyarrow as pa

assert pa.array(np.arange(3)).to_pylist() == [0, 1, 2]
