# /// script
# requires-python = ">=3.9"
# dependencies = ["numpy", "pandas"]
#
# [tool.repro]
# title = "An older pandas cannot be imported beside NumPy 2: numpy.dtype size changed"
# source = "https://github.com/redis-performance/redisbench-admin/issues/426"
# package = "numpy"
# range = ">=1.26.4"
# reported = { numpy = "2.0.0" }
# expect = "bug"
# hold = { pandas = "2.1.1" }
# applies = ["pandas<2.2.2"]
# concerns = [
#   "pandas", "datasets", "sklearn", "seaborn", "gradio", "transformers", "evaluate", "trl", "sentence_transformers",
#   "setfit", "unsloth", "axolotl", "lm_eval", "mteb",
# ]
# kind = "breaking-change"
# cause = """NumPy 2 changed the layout of its dtype in C. Wheels of pandas that were compiled against NumPy 1 check \
#   its size on import, and the older ones do not cap the dependency."""
# departures = ["pandas is imported directly, and held at a release that was built for NumPy 1 and does not cap it."]
# related = ["numpy-old-pyarrow"]
# symptoms = [{ raises = "ValueError", match = "numpy.dtype size changed, may indicate binary incompatibility" }]
#
# [tool.repro.workarounds.new-pandas]
# description = "Upgrade pandas to 2.2.2."
# hold = { pandas = "2.2.2" }
# ///
"""A project that pins pandas, but not NumPy, should still import on a fresh install."""

import pandas as pd

assert pd.Series([1, 2]).sum() == 3
