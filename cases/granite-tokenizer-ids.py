# /// script
# requires-python = ">=3.9"
# dependencies = ["transformers"]
#
# [tool.repro]
# title = "AutoTokenizer silently splits numbers differently for Granite, whose checkpoints name GPT2Tokenizer"
# source = "https://github.com/huggingface/transformers/issues/45812"
# package = "transformers"
# range = ">=4.46.3"
# reported = { transformers = "5.8.0" }
# expect = "bug"
# concerns = ["'granite'", "'GPT2Tokenizer'", "vllm", "sglang", "mlx_lm"]
# kind = "library-bug"
# cause = """GPT2Tokenizer now builds GPT-2's own pre-tokenizer, and takes only the vocabulary and merges from \
#   tokenizer.json. A checkpoint that names that class, but splits its text by another rule, gets other ids."""
# departures = ["A tiny tokenizer that splits digits in threes, in a local folder, stands in for granite-4.1-8b's."]
# related = ["llama-tokenizer-spaces"]
# symptoms = [{ raises = "AssertionError", match = "the tokens differ from those of tokenizer.json" }]
#
# [tool.repro.workarounds.plain-class]
# description = "Load it with PreTrainedTokenizerFast, which follows tokenizer.json."
# code = "tokenizer = PreTrainedTokenizerFast.from_pretrained(checkpoint)"
# instead_of = "tokenizer = AutoTokenizer.from_pretrained(checkpoint)"
# ///
"""The model was trained on 2023 as 202 and 3, and is given 20 and 23. The text decodes the same, so nothing shows."""

import json
import sys
import tempfile
from pathlib import Path

from transformers import AutoTokenizer, GraniteConfig, PreTrainedTokenizerFast

TOKENS = ["<|endoftext|>", "0", "2", "3", "20", "23", "202"]
DIGITS = {"type": "Split", "pattern": {"Regex": r"\p{N}{1,3}"}, "behavior": "Isolated", "invert": False}
BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": False}
SAVED = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "Sequence", "pretokenizers": [DIGITS, BYTES]},
    "decoder": BYTES,
    "model": {
        "type": "BPE",
        "vocab": {token: number for number, token in enumerate(TOKENS)},
        "merges": [["2", "0"], ["2", "3"], ["20", "2"]],
    },
}
loader = PreTrainedTokenizerFast if sys.argv[1:] == ["plain-class"] else AutoTokenizer

with tempfile.TemporaryDirectory() as checkpoint:
    GraniteConfig().save_pretrained(checkpoint)
    Path(checkpoint, "tokenizer.json").write_text(json.dumps(SAVED))
    Path(checkpoint, "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "GPT2Tokenizer"}))
    tokenizer = loader.from_pretrained(checkpoint)

tokens = tokenizer.tokenize("2023")
assert tokens == ["202", "3"], f"the tokens differ from those of tokenizer.json: {tokens}"
