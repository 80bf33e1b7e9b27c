# /// script
# requires-python = ">=3.9"
# dependencies = ["datasets"]
#
# [tool.repro]
# title = "Shuffling a streaming dataset leaves it one shard, so all but one DataLoader worker get no data"
# source = "https://github.com/huggingface/datasets/issues/8669"
# package = "datasets"
# range = ">=3.2.0"
# reported = { datasets = "5.0.1" }
# expect = "bug"
# concerns = [
#   "datasets + 'shuffle'", "datasets + 'streaming'", "datasets + 'IterableDataset'", "'to_iterable_dataset'",
#   "'split_dataset_by_node'", "trl + 'streaming'", "axolotl",
# ]
# kind = "library-bug"
# cause = """shuffle now fills its buffer from up to ten groups of shards at once, and counts as many shards as the \
#   smallest group has. Workers and nodes divide the data by that count."""
# departures = [
#   "Eight shards in memory stand in for files, and the script counts shards without starting a DataLoader.",
# ]
# symptoms = [{ raises = "AssertionError", match = 'shuffling left \d+ of 8 shards' }]
#
# [tool.repro.workarounds.one-input]
# description = "Pass max_buffer_input_shards=1, which fills the buffer from one shard at a time, as before."
# code = "stream.shuffle(seed=0, max_buffer_input_shards=1)"
# instead_of = "stream.shuffle(seed=0)"
# ///
"""Each DataLoader worker reads its own shards of an IterableDataset, so shuffling should not change their number."""

import sys

from datasets import Dataset

options = {"max_buffer_input_shards": 1} if sys.argv[1:] == ["one-input"] else {}

stream = Dataset.from_dict({"row": range(64)}).to_iterable_dataset(num_shards=8)
shuffled = stream.shuffle(seed=0, **options)
assert shuffled.num_shards == 8, f"shuffling left {shuffled.num_shards} of 8 shards"
