# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "bitsandbytes"]
#
# [tool.repro]
# title = "dequantize_4bit on CPU gives a 1-D tensor back with two dimensions"
# source = "https://github.com/bitsandbytes-foundation/bitsandbytes/pull/2048"
# package = "bitsandbytes"
# range = ">=0.46.0"
# reported = { bitsandbytes = "0.50.1" }
# expect = "bug"
# concerns = ["bitsandbytes", "'dequantize'", "'4bit'", "'nf4'", "'fp4'", "'BitsAndBytes'"]
# kind = "library-bug"
# cause = """The native CPU kernel indexes in two dimensions, so its wrapper adds a leading one to the shape, and \
#   allocates the output with it."""
# departures = [
#   "It always runs on the CPU, whose kernel is the subject.",
#   "The report names no release: the one given is of its time.",
# ]
# symptoms = [{ raises = "AssertionError", match = "the 4-bit round trip changed the shape" }]
# ///
"""Quantising a vector to nf4 and back should keep its shape, on the CPU as it does on a GPU."""

import torch
from bitsandbytes.functional import dequantize_4bit, quantize_4bit

vector = torch.linspace(-1, 1, 256)
packed, state = quantize_4bit(vector, quant_type="nf4")
restored = dequantize_4bit(packed, state)
assert restored.shape == vector.shape, f"the 4-bit round trip changed the shape to {tuple(restored.shape)}"
