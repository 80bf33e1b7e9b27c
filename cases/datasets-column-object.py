# /// script
# requires-python = ">=3.9"
# dependencies = ["datasets"]
#
# [tool.repro]
# title = "Indexing a dataset by a column's name gives a Column, not a list or an array"
# source = "https://github.com/huggingface/datasets/issues/7709"
# package = "datasets"
# range = ">=2.17.1"
# reported = { datasets = "4.0.0" }
# expect = "bug"
# concerns = ["datasets", "'load_dataset'", "'load_from_disk'", "'with_format'", "'set_format'"]
# kind = "breaking-change"
# cause = """dataset[name] now returns a lazy Column. It can be indexed and iterated, but it is not a list, and has \
#   none of the attributes of the array or tensor that the format asks for."""
# departures = ["Three rows in memory stand in for a dataset on the Hub."]
# symptoms = [
#   { raises = "AttributeError", match = "'Column' object has no attribute" },
#   { raises = "TypeError", match = "Object of type Column is not JSON serializable" },
# ]
#
# [tool.repro.workarounds.slice]
# description = "Take the whole column with [:]."
# code = 'stars = dataset["stars"][:]'
# instead_of = 'stars = dataset["stars"]'
# ///
"""A column should be an array under with_format("numpy"), and otherwise a list that json or a tokenizer accepts."""

import json
import sys

from datasets import Dataset


def column(dataset: Dataset) -> object:
    return dataset["stars"][:] if sys.argv[1:] == ["slice"] else dataset["stars"]


reviews = Dataset.from_dict({"stars": [1, 4, 5]})
assert column(reviews.with_format("numpy")).ndim == 1
assert json.dumps(column(reviews)) == "[1, 4, 5]"
