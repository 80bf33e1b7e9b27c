# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "numpy"]
#
# [tool.repro]
# title = "torch.load refuses a training checkpoint that holds NumPy state: weights only load failed"
# source = "https://github.com/nanoporetech/remora/issues/226"
# package = "torch"
# range = ">=2.3.1"
# reported = { torch = "2.9.1" }
# expect = "bug"
# concerns = [
#   "torch.load", "torch.serialization.load", "torch.hub", "'weights_only'", "'resume'", "'load_checkpoint'",
#   "'load_from_checkpoint'", "'ckpt'", "accelerate + 'load_state'",
# ]
# kind = "breaking-change"
# cause = """torch.load now defaults to weights_only=True, which unpickles only an allow-list of types. NumPy \
#   arrays, as in a saved random state, are not on it."""
# departures = ["A small checkpoint in memory stands in for the reporter's."]
# symptoms = [{ raises = "UnpicklingError", match = '(?s)Weights only load failed.*Unsupported global' }]
#
# [tool.repro.workarounds.trust]
# description = "Pass weights_only=False, only for a file that you trust: it can run code."
# code = "torch.load(checkpoint, weights_only=False)"
# instead_of = "torch.load(checkpoint)"
# ///
"""Resuming from a checkpoint that torch.save has just written, with NumPy's random state beside the weights."""

import io
import sys

import numpy as np
import torch

workaround = sys.argv[1] if len(sys.argv) > 1 else None
checkpoint = io.BytesIO()
torch.save({"weight": torch.ones(2), "rng": np.random.RandomState(0).get_state()}, checkpoint)
checkpoint.seek(0)
loaded = torch.load(checkpoint, **({"weights_only": False} if workaround == "trust" else {}))
assert loaded["weight"].tolist() == [1, 1]
