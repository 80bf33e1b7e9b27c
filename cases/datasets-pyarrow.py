# /// script
# requires-python = ">=3.9"
# dependencies = ["datasets", "pyarrow"]
#
# [tool.repro]
# title = "An older datasets cannot be imported: pyarrow has no PyExtensionType"
# source = "https://github.com/apache/arrow/issues/47155"
# package = "pyarrow"
# range = ">=18.1.0"
# reported = { pyarrow = "21.0.0" }
# expect = "bug"
# hold = { datasets = "2.14.4", huggingface-hub = "0.24.7" }
# applies = ["datasets<2.14.7"]
# concerns = [
#   "datasets", "evaluate", "transformers + 'Trainer'", "'PyExtensionType'", "trl", "sentence_transformers",
#   "setfit", "unsloth", "axolotl",
# ]
# kind = "breaking-change"
# cause = """pyarrow removed the deprecated PyExtensionType, from which older releases of datasets derive their \
#   array types without capping the dependency."""
# departures = ["datasets is imported directly, rather than through NeMo, and held at a release that uses the class."]
# symptoms = [{ raises = "AttributeError", match = "module 'pyarrow' has no attribute 'PyExtensionType'" }]
#
# [tool.repro.workarounds.new-datasets]
# description = "Upgrade datasets to 2.14.7."
# hold = { datasets = "2.14.7" }
# ///
"""A project that pins datasets, but not pyarrow, should still import on a fresh install."""

from datasets import Dataset

assert Dataset.from_dict({"n": [1, 2]}).num_rows == 2
