# /// script
# requires-python = ">=3.9"
# dependencies = ["datasets", "fsspec"]
#
# [tool.repro]
# title = "load_dataset fails beside a newer fsspec: '**' can only be an entire path component"
# source = "https://github.com/CarperAI/trlx/issues/607"
# package = "datasets"
# range = ">=2.14.3"
# reported = { datasets = "2.14.4" }
# expect = "bug"
# hold = { fsspec = "2023.12.2" }
# applies = ["fsspec>=2023.12.0"]
# concerns = [
#   "datasets", "'load_dataset'", "evaluate", "trl", "sentence_transformers", "setfit", "unsloth", "axolotl",
#   "lm_eval", "mteb",
# ]
# kind = "library-bug"
# cause = """To find a dataset's splits, datasets searches with patterns in which ** is joined to other characters. \
#   fsspec now refuses those, and older releases of datasets do not cap it."""
# departures = [
#   "A local folder stands in for imdb on the Hub.",
#   "The report names no release: the one given is one that does not cap fsspec.",
# ]
# related = ["datasets-fsspec"]
# symptoms = [{ raises = "ValueError", match = "Invalid pattern: '[*][*]' can only be an entire path component" }]
#
# [tool.repro.workarounds.old-fsspec]
# description = "Downgrade fsspec to 2023.6.0."
# hold = { fsspec = "2023.6.0" }
# ///
"""A folder of data files should load, with its splits found from the files' names."""

import tempfile
from pathlib import Path

from datasets import load_dataset

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "train.jsonl").write_text('{"n": 1}\n{"n": 2}\n')
    assert load_dataset(folder, split="train").num_rows == 2
