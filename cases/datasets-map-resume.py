# /// script
# requires-python = ">=3.9"
# dependencies = ["datasets"]
#
# [tool.repro]
# title = "A mapped streaming dataset skips examples after load_state_dict"
# source = "https://github.com/huggingface/datasets/issues/8145"
# package = "datasets"
# range = ">=2.20.0"
# reported = { datasets = "4.8.4" }
# expect = "bug"
# related = ["datasets-resume-twice"]
# concerns = [
#   "datasets + 'load_state_dict'", "'StatefulDataLoader'", "'use_stateful_dataloader'",
#   "datasets + 'resume_from_checkpoint'",
# ]
# kind = "library-bug"
# cause = """map reads its Arrow source a whole chunk at a time, and state_dict records the end of that chunk \
#   rather than the last example handed out."""
# symptoms = [{ raises = "AssertionError", match = "the mapped stream resumed at row" }]
# ///
"""An IterableDataset with map() should resume from a checkpoint at the next unseen example."""

from datasets import Dataset, IterableDataset


def stream() -> IterableDataset:
    rows = Dataset.from_dict({"row": range(3000)}).to_iterable_dataset()
    return rows.map(lambda example: {"double": 2 * example["row"]})


first = stream()
for example in first:
    if example["row"] == 9:
        break

second = stream()
second.load_state_dict(first.state_dict())
row = next(iter(second))["row"]
assert row == 10, f"the mapped stream resumed at row {row}, not 10"
