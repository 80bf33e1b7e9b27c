# /// script
# requires-python = ">=3.9"
# dependencies = ["transformers", "tokenizers"]
#
# [tool.repro]
# title = "batch_decode of a flat list of ids gives one joined string, not a string for each token"
# source = "https://github.com/EleutherAI/delphi/pull/177"
# package = "transformers"
# range = ">=4.37.2"
# reported = { transformers = "5.0.0" }
# expect = "bug"
# concerns = ["'batch_decode'", "transformer_lens", "nnsight"]
# kind = "breaking-change"
# cause = """batch_decode now hands its input to decode, which takes a flat list for one sequence. It used to decode \
#   each element alone, as code that labels tokens or reads a batch of next tokens relies on."""
# departures = [
#   "A list and a three-word tokenizer stand in for a tensor and a model's tokenizer.",
#   "The report names only transformers 5: the release given is its first.",
# ]
# symptoms = [{ raises = "AssertionError", match = "batch_decode of 3 ids gave" }]
#
# [tool.repro.workarounds.nest]
# description = "Make each id a sequence of its own."
# code = "texts = tokenizer.batch_decode([[token] for token in ids])"
# instead_of = "texts = tokenizer.batch_decode(ids)"
# ///
"""Nothing is raised: the result is still a list of strings, but zip() with the ids now stops after the first."""

import sys

from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from transformers import PreTrainedTokenizerFast

tokenizer = PreTrainedTokenizerFast(tokenizer_object=Tokenizer(WordLevel({"red": 0, "green": 1, "blue": 2}, "red")))
ids = [0, 1, 2]
texts = tokenizer.batch_decode([[token] for token in ids] if sys.argv[1:] == ["nest"] else ids)
assert texts == ["red", "green", "blue"], f"batch_decode of 3 ids gave {texts}"
