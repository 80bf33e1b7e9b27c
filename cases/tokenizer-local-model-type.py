# /// script
# requires-python = ">=3.9"
# dependencies = ["transformers"]
#
# [tool.repro]
# title = "A large tokenizer cannot be loaded from a local folder: 'dict' object has no attribute 'model_type'"
# source = "https://github.com/huggingface/transformers/issues/42374"
# package = "transformers"
# range = ">=4.44.2"
# reported = { transformers = "4.57.2" }
# expect = "bug"
# concerns = [
#   "transformers + 'Tokenizer'", "transformers + 'Processor'", "diffusers", "transformers.pipeline", "vllm",
#   "sglang", "mlx_lm", "trl", "sentence_transformers", "setfit", "unsloth", "axolotl",
# ]
# kind = "library-bug"
# cause = """A check for Mistral's faulty regular expression runs for every vocabulary of over 100,000 tokens. It \
#   reads config.json into a dict, and then asks that for an attribute."""
# departures = ["A made-up vocabulary of 100,001 words stands in for Qwen3's, and is loaded without vLLM."]
# symptoms = [{ raises = "AttributeError", match = "'dict' object has no attribute 'model_type'" }]
#
# [tool.repro.workarounds.no-version]
# description = "Remove transformers_version from the folder's config.json."
# code = 'del config["transformers_version"]'
# ///
"""The tokenizer of a downloaded or fine-tuned Qwen, Llama 3 or Gemma should load from its folder."""

import json
import sys
import tempfile
from pathlib import Path

from transformers import AutoTokenizer

WORDS = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "model": {"type": "WordLevel", "vocab": {f"w{number}": number for number in range(100_001)}, "unk_token": "w0"},
}
config = {"model_type": "llama", "transformers_version": "4.47.1"}
if sys.argv[1:] == ["no-version"]:
    del config["transformers_version"]

with tempfile.TemporaryDirectory() as checkpoint:
    Path(checkpoint, "config.json").write_text(json.dumps(config))
    Path(checkpoint, "tokenizer.json").write_text(json.dumps(WORDS))
    Path(checkpoint, "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "PreTrainedTokenizerFast"}))
    tokenizer = AutoTokenizer.from_pretrained(checkpoint)
assert tokenizer.encode("w7 w9") == [7, 9]
