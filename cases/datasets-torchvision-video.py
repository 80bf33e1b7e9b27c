# /// script
# requires-python = ">=3.10"
# dependencies = ["torch", "torchvision", "datasets"]
#
# [tool.repro]
# title = "A dataset in torch format cannot be read once torchvision is imported: no VideoReader"
# source = "https://github.com/huggingface/datasets/issues/8085"
# package = "datasets"
# range = ">=3.2.0"
# reported = { datasets = "4.8.3" }
# expect = "bug"
# hold = { torch = "2.13.0", torchvision = "0.28.0" }
# applies = ["torchvision>=0.26"]
# concerns = ["'set_format'", "'with_format'", "'formatted_as'", "datasets + torchvision", "lerobot", "trl"]
# kind = "library-bug"
# cause = """If anything has imported torchvision, as transformers does, the formatter imports its VideoReader to see \
#   whether a value is a video, even in a dataset that has none. torchvision removed that class."""
# departures = [
#   "The reporter has torchvision 0.26.0.",
#   "The release given is the newest when the report was made.",
# ]
# symptoms = [{ raises = "ImportError", match = "cannot import name 'VideoReader' from 'torchvision.io'" }]
#
# [tool.repro.workarounds.no-video-check]
# description = "If the dataset holds no videos, tell datasets that torchvision is not there."
# code = "datasets.config.TORCHVISION_AVAILABLE = False"
# ///
"""A column of numbers should come out as tensors, in a program that also uses torchvision."""

import sys

import datasets
import torch
from torchvision.transforms.functional import hflip

if sys.argv[1:] == ["no-video-check"]:
    datasets.config.TORCHVISION_AVAILABLE = False

rows = datasets.Dataset.from_dict({"pixels": [[[1, 2, 3]]]}).with_format("torch")
assert torch.equal(hflip(rows[0]["pixels"]), torch.tensor([[3, 2, 1]]))
