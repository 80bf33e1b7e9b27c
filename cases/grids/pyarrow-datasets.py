# /// script
# requires-python = ">=3.10"
# dependencies = ["datasets", "pyarrow"]
#
# [tool.repro-workload]
# title = "Load, map, save and reload a dataset"
# packages = ["pyarrow", "datasets"]
# since = 2024-01-01
# concerns = ["datasets"]
# ///
"""A dataset is loaded from JSON lines, mapped, filtered and batched, and survives Parquet and save_to_disk."""

import atexit
import gc
import json
from pathlib import Path

# Collecting garbage would take a third of the time of this script, which is run hundreds of times.
gc.disable()
atexit.register(gc.freeze)

from datasets import load_dataset, load_from_disk

rows = [{"text": "a b c", "label": 0}, {"text": "d e", "label": 1}, {"text": "f", "label": 1}]
Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

dataset = load_dataset("json", data_files="rows.jsonl", split="train", cache_dir="cache")
dataset = dataset.map(lambda batch: {"words": [text.split() for text in batch["text"]]}, batched=True)
dataset = dataset.filter(lambda row: row["label"] == 1)
expected = [row | {"words": row["text"].split()} for row in rows[1:]]
assert list(dataset) == expected, "map and filter give other rows"
assert dataset.with_format("pandas")[:]["label"].tolist() == [1, 1], "a batch holds other labels"

dataset.to_parquet("rows.parquet")
for streaming in (False, True):
    again = load_dataset("parquet", data_files="rows.parquet", split="train", cache_dir="cache", streaming=streaming)
    assert list(again) == expected, "Parquet gives other rows"
dataset.save_to_disk("saved")
assert list(load_from_disk("saved")) == expected, "load_from_disk gives other rows"
