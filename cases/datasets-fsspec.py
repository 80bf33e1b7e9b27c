# /// script
# requires-python = ">=3.9"
# dependencies = ["datasets", "fsspec"]
#
# [tool.repro]
# title = "load_dataset takes the local disk for a remote file system"
# source = "https://github.com/huggingface/datasets/issues/6352"
# package = "datasets"
# range = ">=2.14.3"
# reported = { datasets = "2.14.4" }
# expect = "bug"
# hold = { fsspec = "2023.10.0" }
# applies = ["fsspec>=2023.10.0"]
# concerns = [
#   "datasets", "'load_dataset'", "evaluate", "trl", "sentence_transformers", "setfit", "unsloth", "axolotl",
# ]
# kind = "library-bug"
# cause = """datasets recognises the local file system by comparing its protocol with a string, and fsspec made \
#   that protocol a tuple of names."""
# departures = ["A two-row local file stands in for a dataset from the hub."]
# symptoms = [
#   { raises = "NotImplementedError", match = "Loading a dataset cached in a LocalFileSystem is not supported" },
# ]
#
# [tool.repro.workarounds.old-fsspec]
# description = "Downgrade fsspec to 2023.9.2."
# hold = { fsspec = "2023.9.2" }
# ///
"""A local JSON-lines file should load."""

import tempfile
from pathlib import Path

from datasets import load_dataset

with tempfile.TemporaryDirectory() as folder:
    rows = Path(folder, "rows.jsonl")
    rows.write_text('{"n": 1}\n{"n": 2}\n')
    dataset = load_dataset("json", data_files=str(rows), split="train", cache_dir=f"{folder}/cache")
    assert dataset.num_rows == 2
