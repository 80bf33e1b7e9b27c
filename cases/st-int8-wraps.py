# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "sentence-transformers", "numpy"]
#
# [tool.repro]
# title = "int8 embeddings wrap around: a value just above the calibrated range becomes one of the lowest"
# source = "https://github.com/huggingface/sentence-transformers/pull/3847"
# package = "sentence-transformers"
# range = ">=3.3.1"
# reported = { sentence-transformers = "5.6.0" }
# expect = "bug"
# concerns = ["'quantize_embeddings'", "'semantic_search_faiss'", "'semantic_search_usearch'"]
# kind = "library-bug"
# cause = """quantize_embeddings scales by the calibrated range and casts to 8 bits without clipping, so what lies \
#   outside the range overflows."""
# departures = [
#   "Made-up vectors stand in for a model's embeddings.",
#   "The link is the fix, and the release given is of its time.",
# ]
# symptoms = [{ raises = "AssertionError", match = "rising values were quantised to" }]
#
# [tool.repro.workarounds.clip]
# description = "Clip the embeddings to the calibrated range first. Quantise again any that you have stored."
# code = "embeddings = embeddings.clip(calibration.min(axis=0), calibration.max(axis=0))"
# ///
"""A sample that is used for calibration seldom holds the extremes of every dimension. Larger values should still never
get smaller codes."""

import sys

import numpy as np
from sentence_transformers import quantize_embeddings

calibration = np.array([[-0.5], [0.5]], dtype=np.float32)
embeddings = np.array([[-0.55], [-0.25], [0.25], [0.55]], dtype=np.float32)
if sys.argv[1:] == ["clip"]:
    embeddings = embeddings.clip(calibration.min(axis=0), calibration.max(axis=0))

codes = quantize_embeddings(embeddings, precision="int8", calibration_embeddings=calibration)[:, 0].tolist()
assert codes == sorted(set(codes)), f"rising values were quantised to {codes}"
