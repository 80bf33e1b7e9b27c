# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "sentence-transformers"]
#
# [tool.repro]
# title = "Half-precision embeddings get equal similarity scores, so a search ranks the wrong document first"
# source = "https://github.com/huggingface/sentence-transformers/issues/3894"
# package = "sentence-transformers"
# range = ">=3.3.1"
# reported = { sentence-transformers = "5.6.1" }
# expect = "bug"
# related = ["default-dtype-auto"]
# concerns = [
#   "sentence_transformers + 'similarity'", "'cos_sim'", "'dot_score'", "'semantic_search'", "'paraphrase_mining'",
#   "'mine_hard_negatives'", "sentence_transformers + 'Evaluator'", "mteb",
# ]
# kind = "numerics"
# cause = """Scores are computed in the dtype of the embeddings, and bfloat16 has only 128 values between 0.5 and 1. \
#   With transformers 5, a model that was saved in half precision gives such embeddings without being asked to."""
# departures = [
#   "Three vectors stand in for a model's embeddings. The report's other half, on CrossEncoder, is not run.",
#   "The report is about the repository: the release given is the newest of its day.",
# ]
# symptoms = [{ raises = "AssertionError", match = "different documents tie" }]
#
# [tool.repro.workarounds.float32]
# description = "Convert the embeddings to float32 before you score them."
# code = "scores = util.cos_sim(query.float(), documents.float())"
# instead_of = "scores = util.cos_sim(query, documents)"
# ///
"""Of two documents, the one whose embedding is nearer to the query should score higher."""

import sys

import torch
from sentence_transformers import util

query = torch.tensor([[1.0, 0.0]], dtype=torch.bfloat16)
documents = torch.tensor([[1.0, 2**-5], [1.0, 2**-7]], dtype=torch.bfloat16)
if sys.argv[1:] == ["float32"]:
    scores = util.cos_sim(query.float(), documents.float())
else:
    scores = util.cos_sim(query, documents)

farther, nearer = scores[0].tolist()
assert nearer != farther, f"different documents tie at {nearer}"
assert nearer > farther
