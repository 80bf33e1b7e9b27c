# /// script
# requires-python = ">=3.9"
# dependencies = ["datasets", "numpy>=2", "pandas>=2.2.2", "pyarrow>=16"]
#
# [tool.repro]
# title = "A formatted dataset cannot be read beside NumPy 2: unable to avoid copy while creating an array"
# source = "https://github.com/huggingface/datasets/pull/6976"
# package = "datasets"
# range = ">=2.14.4"
# reported = { datasets = "2.20.0" }
# expect = "bug"
# applies = ["numpy>=2"]
# concerns = [
#   "'set_format'", "'with_format'", "'formatted_as'", "'to_tf_dataset'", "datasets + 'train_test_split'",
#   "datasets + 'Trainer'", "evaluate", "trl", "sentence_transformers", "setfit", "unsloth", "axolotl", "lm_eval",
#   "mteb",
# ]
# kind = "library-bug"
# cause = """The formatter for NumPy, which those for torch, TensorFlow and JAX also use, calls np.array with \
#   copy=False on a list. NumPy 2 takes that to forbid a copy, where it used to mean only if needed."""
# departures = [
#   "The source is the fix, and has no script.",
#   "pandas and pyarrow are releases that were built for NumPy 2.",
# ]
# symptoms = [{ raises = "ValueError", match = "Unable to avoid copy while creating an array as requested" }]
#
# [tool.repro.workarounds.no-format]
# description = "Leave the dataset unformatted, and convert the rows yourself."
# code = 'ids = np.asarray(dataset[0]["ids"])'
# instead_of = 'ids = dataset.with_format("numpy")[0]["ids"]'
# ///
"""with_format and set_format should give the rows as arrays, with any NumPy that datasets allows."""

import sys

import numpy as np
from datasets import Dataset

dataset = Dataset.from_dict({"ids": [[1, 2], [3, 4]]})
ids = np.asarray(dataset[0]["ids"]) if sys.argv[1:] == ["no-format"] else dataset.with_format("numpy")[0]["ids"]
assert ids.tolist() == [1, 2]
