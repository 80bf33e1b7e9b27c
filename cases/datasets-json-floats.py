# /// script
# requires-python = ">=3.9"
# dependencies = ["datasets"]
#
# [tool.repro]
# title = "The JSON loader turns a column of whole floats into integers"
# source = "https://github.com/huggingface/datasets/pull/8209"
# package = "datasets"
# range = ">=2.18.0"
# reported = { datasets = "4.8.5" }
# expect = "bug"
# concerns = [
#   "datasets + 'json'", "datasets.load_dataset(field)", "datasets.load_dataset(data_files)",
#   "datasets.load_dataset(data_dir)",
# ]
# kind = "library-bug"
# cause = """With field=, the file is read through pandas, which infers int64 for floats that all happen to be \
#   whole. Regression labels such as 0.0 and 1.0 then look like class ids."""
# departures = ["The report names no release: the one given is of its time."]
# symptoms = [{ raises = "AssertionError", match = "a JSON column of floats was loaded as int" }]
# ///
"""load_dataset("json", field=...) should keep 0.0 and 1.0 as floats."""

import json
import tempfile
from pathlib import Path

from datasets import load_dataset

with tempfile.TemporaryDirectory() as folder:
    file = Path(folder, "scores.json")
    file.write_text(json.dumps({"rows": [{"score": 1.0}, {"score": 0.0}, {"score": 5.0}]}))
    dataset = load_dataset("json", data_files=str(file), field="rows", split="train", cache_dir=f"{folder}/cache")
dtype = dataset.features["score"].dtype
assert dtype == "float64", f"a JSON column of floats was loaded as {dtype}"
