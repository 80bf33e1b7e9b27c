# /// script
# requires-python = ">=3.9"
# dependencies = ["datasets"]
#
# [tool.repro]
# title = "A streaming dataset starts again from the beginning on its second resume"
# source = "https://github.com/huggingface/datasets/issues/8308"
# package = "datasets"
# range = ">=2.20.0"
# reported = { datasets = "5.0.0" }
# expect = "bug"
# concerns = [
#   "datasets + 'load_state_dict'", "'StatefulDataLoader'", "'use_stateful_dataloader'",
#   "datasets + 'resume_from_checkpoint'",
# ]
# kind = "library-bug"
# cause = """After load_state_dict the dataset keeps a reference to a state object that its iterator has \
#   replaced, so every later state_dict reports the starting position."""
# departures = [
#   "Forty rows in memory stand in for a streamed corpus.",
#   "The report names no release: the one given is of its time.",
# ]
# symptoms = [{ raises = "AssertionError", match = "the second resume continued from row" }]
# ///
"""An IterableDataset that is checkpointed and resumed twice should carry on where it stopped, not repeat its data."""

from itertools import islice

from datasets import Dataset

state = None
starts = []
for _ in range(3):
    stream = Dataset.from_dict({"row": range(40)}).to_iterable_dataset(num_shards=4)
    if state is not None:
        stream.load_state_dict(state)
    rows = [example["row"] for example in islice(stream, 7)]
    starts.append(rows[0])
    state = stream.state_dict()

assert starts[1] == 7, f"even the first resume went wrong: {starts}"
assert starts[2] == 14, f"the second resume continued from row {starts[2]}, not 14"
