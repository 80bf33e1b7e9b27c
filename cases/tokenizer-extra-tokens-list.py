# /// script
# requires-python = ">=3.9"
# dependencies = ["transformers", "protobuf"]
#
# [tool.repro]
# title = "A tokenizer saved by transformers 5 cannot be loaded by 4: 'list' object has no attribute 'keys'"
# source = "https://github.com/ml-explore/mlx-lm/issues/661"
# package = "transformers"
# range = ">=4.37.2"
# reported = { transformers = "4.57.3" }
# expect = "bug"
# concerns = ["'extra_special_tokens'", "'tokenizer_config'", "vllm", "sglang", "mlx_lm"]
# kind = "breaking-change"
# cause = """transformers 5 saves additional special tokens as a list under extra_special_tokens. In transformers 4 \
#   that key holds a dict of named tokens, such as image_token."""
# departures = [
#   "A three-word tokenizer, with the settings that transformers 5.0.0 saves, stands in for Ministral 3's.",
#   "It is loaded by its class, since AutoTokenizer would first fail on the saved class name.",
#   "protobuf is installed. Without it, an ImportError that asks for protobuf hides this error.",
#   "The report names no release: the one given is of its time.",
# ]
# related = ["tokenizer-backend-class"]
# symptoms = [
#   { raises = "AttributeError", match = "'list' object has no attribute 'keys'", raised_in = "transformers" },
# ]
#
# [tool.repro.workarounds.rename]
# description = "In tokenizer_config.json, rename the key to additional_special_tokens."
# code = 'settings["additional_special_tokens"] = settings.pop("extra_special_tokens")'
# ///
"""Most chat models have additional special tokens, and so get this setting when transformers 5 saves them."""

import json
import sys
import tempfile
from pathlib import Path

from transformers import PreTrainedTokenizerFast

WORDS = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "model": {"type": "WordLevel", "vocab": {"?": 0, "call": 1, "<tool>": 2}, "unk_token": "?"},
}
settings = {"backend": "tokenizers", "extra_special_tokens": ["<tool>"], "tokenizer_class": "TokenizersBackend"}
if sys.argv[1:] == ["rename"]:
    settings["additional_special_tokens"] = settings.pop("extra_special_tokens")

with tempfile.TemporaryDirectory() as checkpoint:
    Path(checkpoint, "tokenizer_config.json").write_text(json.dumps(settings))
    Path(checkpoint, "tokenizer.json").write_text(json.dumps(WORDS))
    tokenizer = PreTrainedTokenizerFast.from_pretrained(checkpoint)
assert tokenizer.encode("call <tool>") == [1, 2]
