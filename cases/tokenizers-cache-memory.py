# /// script
# requires-python = ">=3.9"
# dependencies = ["tokenizers"]
#
# [tool.repro]
# title = "Memory climbs with every long text that a Llama-style tokenizer encodes"
# source = "https://github.com/huggingface/tokenizers/issues/1539"
# package = "tokenizers"
# range = ">=0.15.0"
# reported = { tokenizers = "0.19.1" }
# expect = "bug"
# concerns = ["tokenizers", "'AutoTokenizer'", "'TokenizerFast'", "'AutoProcessor'", "transformers.pipeline"]
# kind = "library-bug"
# cause = """The BPE model caches the merges of up to 10,000 words, however long. A tokenizer that does not split its \
#   input first passes it each whole text as one word."""
# departures = ["A BPE model of three tokens, with no pre-tokenizer, stands in for that of TinyLlama."]
# symptoms = [{ measure = "memory", good = "0.21.0", factor = 2 }]
# ///
"""The encodings are thrown away at once, and yet the process grows by hundreds of megabytes. It looks like a leak."""

import random

from tokenizers import Tokenizer
from tokenizers.models import BPE

tokenizer = Tokenizer(BPE({"a": 0, "b": 1, "ab": 2}, [("a", "b")]))
if hasattr(tokenizer, "compile"):  # From tokenizers 1.0, only a compiled tokenizer encodes.
    tokenizer = tokenizer.compile()
letters = random.Random(0)
ending = "a" * 5000
for _ in range(1000):
    tokenizer.encode("".join(letters.choices("ab", k=40)) + ending)
