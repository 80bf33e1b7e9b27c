# /// script
# requires-python = ">=3.9"
# dependencies = ["tokenizers"]
#
# [tool.repro]
# title = "A tokenizer.json saved by a newer tokenizers cannot be loaded: untagged enum ModelWrapper"
# source = "https://github.com/allenai/open-instruct/issues/738"
# package = "tokenizers"
# range = ">=0.13.3"
# reported = { tokenizers = "0.19.1" }
# expect = "bug"
# concerns = [
#   "tokenizers", "transformers + 'Tokenizer'", "transformers + 'Processor'", "diffusers", "transformers.pipeline",
#   "vllm", "sglang", "mlx_lm", "trl", "sentence_transformers", "setfit", "unsloth", "axolotl",
# ]
# kind = "breaking-change"
# cause = """Since 0.20, tokenizers saves each BPE merge as a pair of strings, where it used to join the two with a \
#   space. Older releases read only the joined form, and transformers pins the tokenizers of its day."""
# departures = [
#   "A three-token file, as tokenizers 0.20.0 saves it but without its empty settings, stands in for Tulu 3.1's.",
# ]
# symptoms = [{ raises = "Exception", match = "data did not match any variant of untagged enum ModelWrapper" }]
#
# [tool.repro.workarounds.join-merges]
# description = "Rewrite the merges of tokenizer.json in the older form. This needs tokens that hold no space."
# code = 'saved["model"]["merges"] = [" ".join(pair) for pair in saved["model"]["merges"]]'
# ///
"""Models that were saved or fine-tuned since late 2024 have such a file, even if their architecture is older."""

import json
import sys

from tokenizers import Tokenizer

saved = {
    "version": "1.0",
    "added_tokens": [],
    "model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": [["a", "b"]]},
}
if sys.argv[1:] == ["join-merges"]:
    saved["model"]["merges"] = [" ".join(pair) for pair in saved["model"]["merges"]]

tokenizer = Tokenizer.from_str(json.dumps(saved))
if hasattr(tokenizer, "compile"):  # From tokenizers 1.0, only a compiled tokenizer encodes.
    tokenizer = tokenizer.compile()
assert list(tokenizer.encode("aba").ids) == [2, 0]
