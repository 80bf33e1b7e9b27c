# /// script
# requires-python = ">=3.9"
# dependencies = ["datasets"]
#
# [tool.repro]
# title = "to_list() gives JSON strings in place of dicts for objects whose keys differ"
# source = "https://github.com/huggingface/datasets/issues/8131"
# package = "datasets"
# range = ">=3.2.0"
# reported = { datasets = "4.8.4" }
# expect = "bug"
# concerns = ["datasets + 'to_list'", "datasets + 'to_dict'", "inspect_ai", "inspect_evals"]
# kind = "library-bug"
# cause = """The JSON loader now stores objects of differing shapes as text, in a Json feature. Indexing decodes \
#   that text, but to_list does not."""
# departures = ["Two rows in a local file stand in for google/IFEval."]
# symptoms = [{ raises = "AssertionError", match = "to_list gave a str in place of a dict" }]
#
# [tool.repro.workarounds.iterate]
# description = "Iterate over the dataset, which decodes each row."
# code = "rows = list(dataset)"
# instead_of = "rows = dataset.to_list()"
# ///
"""Tool calls and per-row arguments are objects whose keys vary. They should always come back as dicts."""

import json
import sys
import tempfile
from pathlib import Path

from datasets import load_dataset

SAVED = [{"arguments": [{"words": 3}]}, {"arguments": [{"language": "fr"}, {"words": 5}]}]

with tempfile.TemporaryDirectory() as folder:
    file = Path(folder, "rows.jsonl")
    file.write_text("".join(json.dumps(row) + "\n" for row in SAVED))
    dataset = load_dataset("json", data_files=str(file), split="train")
    rows = list(dataset) if sys.argv[1:] == ["iterate"] else dataset.to_list()

first = rows[0]["arguments"][0]
assert isinstance(first, dict), f"to_list gave a {type(first).__name__} in place of a dict: {first!r}"
assert first["words"] == 3
