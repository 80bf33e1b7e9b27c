# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "bitsandbytes", "setuptools"]
#
# [tool.repro]
# title = "bitsandbytes cannot be imported beside a newer torch: no module named triton.ops"
# source = "https://github.com/bitsandbytes-foundation/bitsandbytes/issues/1492"
# package = "torch"
# range = ">=2.5.1"
# reported = { torch = "2.13.0" }
# expect = "bug"
# hold = { bitsandbytes = "0.45.0" }
# applies = ["bitsandbytes<0.45.1"]
# concerns = [
#   "bitsandbytes", "transformers", "peft", "accelerate", "diffusers", "lightning", "pytorch_lightning", "litgpt",
#   "vllm", "trl", "sentence_transformers", "setfit", "unsloth", "axolotl",
# ]
# kind = "library-bug"
# cause = """When triton is installed, bitsandbytes imports triton.ops at start-up. The triton that newer torch \
#   builds bring no longer has that module."""
# departures = [
#   "torch, and so triton, is later than in the thread. The bitsandbytes held is of its time.",
#   "Without a GPU, the triton of torch 2.6.0 to 2.7.1 fails earlier in the same import, for want of a driver.",
# ]
# symptoms = [{ raises = "ModuleNotFoundError", match = "No module named 'triton\\.ops" }]
#
# [tool.repro.workarounds.new-bitsandbytes]
# description = "Upgrade bitsandbytes to 0.45.1."
# hold = { bitsandbytes = "0.45.1" }
# ///
"""Upgrading torch, and triton with it, should leave bitsandbytes importable."""

import bitsandbytes

assert callable(bitsandbytes.nn.Linear8bitLt)
