# /// script
# requires-python = ">=3.9"
# dependencies = ["datasets"]
#
# [tool.repro]
# title = "load_dataset refuses a dataset that has a loading script"
# source = "https://github.com/huggingface/datasets/issues/7693"
# package = "datasets"
# range = ">=2.16.0"
# reported = { datasets = "4.0.0" }
# expect = "bug"
# concerns = ["datasets + 'trust_remote_code'", "'GeneratorBasedBuilder'", "lm_eval", "mteb"]
# kind = "breaking-change"
# cause = """datasets no longer runs a dataset's own Python file, even with trust_remote_code=True. A repository or \
#   folder that still holds one is refused."""
# departures = ["A two-row script in a local folder stands in for the superb dataset on the Hub."]
# symptoms = [{ raises = "RuntimeError", match = "Dataset scripts are no longer supported, but found" }]
#
# [tool.repro.workarounds.data-files]
# description = "Load the data files that the script reads with a built-in loader. Its own processing is lost."
# code = 'load_dataset("json", data_files=str(rows), split="train")'
# instead_of = 'load_dataset(str(folder), split="train", trust_remote_code=True)'
# ///
"""Many older datasets on the Hub are a Python script that reads their files, and are loaded by running it."""

import sys
import tempfile
from pathlib import Path

from datasets import load_dataset

LOADER = """
import json

import datasets


class Quiz(datasets.GeneratorBasedBuilder):
    def _info(self):
        return datasets.DatasetInfo(features=datasets.Features({"n": datasets.Value("int64")}))

    def _split_generators(self, manager):
        return [datasets.SplitGenerator("train", gen_kwargs={"path": manager.download("rows.jsonl")})]

    def _generate_examples(self, path):
        with open(path) as lines:
            yield from enumerate(map(json.loads, lines))
"""

with tempfile.TemporaryDirectory() as parent:
    folder = Path(parent, "quiz")
    folder.mkdir()
    (folder / "quiz.py").write_text(LOADER)
    rows = folder / "rows.jsonl"
    rows.write_text('{"n": 1}\n{"n": 2}\n')
    if sys.argv[1:] == ["data-files"]:
        dataset = load_dataset("json", data_files=str(rows), split="train")
    else:
        dataset = load_dataset(str(folder), split="train", trust_remote_code=True)
    assert dataset.to_dict() == {"n": [1, 2]}
