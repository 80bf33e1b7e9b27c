# /// script
# requires-python = ">=3.9"
# dependencies = ["pyarrow"]
#
# [tool.repro]
# title = "Python dies of a segmentation fault if pyarrow was first imported by a thread that has ended"
# source = "https://github.com/apache/arrow/issues/50471"
# package = "pyarrow"
# range = ">=17.0.0"
# reported = { pyarrow = "25.0.0" }
# expect = "bug"
# concerns = [
#   "pyarrow", "pandas", "polars", "duckdb", "dask", "datasets", "sklearn", "streamlit", "gradio", "evaluate", "trl",
#   "sentence_transformers", "setfit", "unsloth", "axolotl", "lm_eval", "mteb",
# ]
# kind = "library-bug"
# cause = """The bundled allocator, mimalloc 3.3, is set up on the thread that loads it. Once that thread has ended, \
#   a later thread's first allocation can follow a null pointer."""
# departures = ["The report is from macOS. Several threads allocate in turn here, where it has one."]
# symptoms = [{ signal = "SIGSEGV" }]
#
# [tool.repro.workarounds.system-pool]
# description = "Set ARROW_DEFAULT_MEMORY_POOL=system before pyarrow is imported."
# code = 'os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"'
#
# [tool.repro.workarounds.main-thread]
# description = "Import pyarrow on the main thread, before any other thread does."
# code = "import pyarrow"
# ///
"""Streamlit runs a script on a short-lived thread, and web servers do so with request handlers. An import of pandas or
datasets there can be what first loads pyarrow."""

import os
import sys
import threading

if sys.argv[1:] == ["system-pool"]:
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"
if sys.argv[1:] == ["main-thread"]:
    import pyarrow  # noqa: F401

totals = []


def handle_request() -> None:
    import pyarrow as pa

    totals.append(sum(pa.array(range(1000)).to_pylist()))


for _ in range(8):
    worker = threading.Thread(target=handle_request)
    worker.start()
    worker.join()
assert totals == [sum(range(1000))] * 8
