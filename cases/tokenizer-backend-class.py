# /// script
# requires-python = ">=3.9"
# dependencies = ["transformers"]
#
# [tool.repro]
# title = "A tokenizer saved by transformers 5 cannot be loaded by 4: class TokenizersBackend does not exist"
# source = "https://github.com/unslothai/unsloth/issues/8444"
# package = "transformers"
# range = ">=4.40.0"
# reported = { transformers = "4.57.6" }
# expect = "bug"
# concerns = [
#   "'AutoTokenizer'", "'AutoProcessor'", "transformers.pipeline", "vllm", "sglang", "mlx_lm", "trl",
#   "sentence_transformers", "setfit", "unsloth", "axolotl",
# ]
# kind = "breaking-change"
# cause = """transformers 5 renamed PreTrainedTokenizerFast to TokenizersBackend, and saves that name in \
#   tokenizer_config.json. AutoTokenizer in older releases looks the name up, and finds nothing."""
# departures = [
#   "A three-word tokenizer, with the settings that transformers 5.0.0 saves, stands in for an exported fine-tune.",
# ]
# related = ["tokenizer-extra-tokens-list"]
# symptoms = [{ raises = "ValueError", match = "Tokenizer class TokenizersBackend does not exist" }]
#
# [tool.repro.workarounds.plain-class]
# description = "Name the class yourself."
# code = "tokenizer = PreTrainedTokenizerFast.from_pretrained(checkpoint)"
# instead_of = "tokenizer = AutoTokenizer.from_pretrained(checkpoint)"
# ///
"""A model is often trained in one environment, and served or converted in another that has an older transformers."""

import json
import sys
import tempfile
from pathlib import Path

from transformers import AutoTokenizer, PreTrainedTokenizerFast

SETTINGS = {"backend": "tokenizers", "tokenizer_class": "TokenizersBackend"}
WORDS = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "model": {"type": "WordLevel", "vocab": {"?": 0, "good": 1, "day": 2}, "unk_token": "?"},
}
loader = PreTrainedTokenizerFast if sys.argv[1:] == ["plain-class"] else AutoTokenizer

with tempfile.TemporaryDirectory() as checkpoint:
    Path(checkpoint, "tokenizer_config.json").write_text(json.dumps(SETTINGS))
    Path(checkpoint, "tokenizer.json").write_text(json.dumps(WORDS))
    tokenizer = loader.from_pretrained(checkpoint)
assert tokenizer.encode("good day") == [1, 2]
