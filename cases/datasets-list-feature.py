# /// script
# requires-python = ">=3.9"
# dependencies = ["datasets", "pyarrow"]
#
# [tool.repro]
# title = "Data saved by datasets 4 cannot be loaded by an older release: feature type 'List' not found"
# source = "https://github.com/huggingface/lerobot/issues/1571"
# package = "datasets"
# range = ">=2.19.0"
# reported = { datasets = "3.6.0" }
# expect = "bug"
# concerns = [
#   "'load_dataset'", "'load_from_disk'", "'from_parquet'", "datasets + 'from_file'", "lerobot", "lm_eval", "mteb",
#   "axolotl",
# ]
# kind = "breaking-change"
# cause = """datasets 4 describes a column of lists as List, in the metadata of its Parquet and Arrow files and in \
#   its cache. Older releases know only Sequence."""
# departures = ["The script writes a one-row Parquet file with the metadata that datasets 4.0.0 gives it."]
# symptoms = [
#   { raises = "ValueError", match = "Feature type 'List' not found" },
#   { raises = "TypeError", match = "must be called with a dataclass type or instance" },
# ]
#
# [tool.repro.workarounds.drop-metadata]
# description = "Remove the file's metadata. Features such as ClassLabel must then be cast again."
# code = "pq.write_table(pq.read_table(file).replace_schema_metadata(), file)"
# ///
"""A Parquet file with a column of lists, such as token ids, should load whichever release wrote it."""

import sys
import tempfile

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import Dataset

SAVED = '{"info": {"features": {"ids": {"feature": {"dtype": "int64", "_type": "Value"}, "_type": "List"}}}}'

with tempfile.TemporaryDirectory() as folder:
    file = f"{folder}/train.parquet"
    pq.write_table(pa.table({"ids": [[1, 2]]}, metadata={"huggingface": SAVED}), file)
    if sys.argv[1:] == ["drop-metadata"]:
        pq.write_table(pq.read_table(file).replace_schema_metadata(), file)
    assert Dataset.from_parquet(file)[0] == {"ids": [1, 2]}
