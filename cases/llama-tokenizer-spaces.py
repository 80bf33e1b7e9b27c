# /// script
# requires-python = ">=3.9"
# dependencies = ["transformers", "tokenizers"]
#
# [tool.repro]
# title = "AutoTokenizer drops every space for byte-level checkpoints that name LlamaTokenizerFast, as DeepSeek's do"
# source = "https://github.com/huggingface/transformers/issues/48206"
# package = "transformers"
# range = ">=4.44.2"
# reported = { transformers = "5.15.1" }
# expect = "bug"
# concerns = [
#   "'AutoTokenizer'", "'AutoProcessor'", "'LlamaTokenizer'", "'deepseek'", "transformers.pipeline", "vllm", "trl",
#   "sentence_transformers", "setfit", "unsloth", "axolotl",
# ]
# kind = "library-bug"
# cause = """LlamaTokenizer takes the vocabulary from tokenizer.json, but installs its own SentencePiece-style \
#   pre-tokenizer and decoder. A byte-level vocabulary has no token for that space marker."""
# departures = [
#   "A byte-level tokenizer trained in the script, in a local folder, stands in for deepseek-math-7b-rl.",
#   "Releases that work round the fault for a list of Hub names still fail here, as they do for any fine-tune.",
# ]
# symptoms = [{ raises = "AssertionError", match = "the ids differ from those of tokenizer.json" }]
#
# [tool.repro.workarounds.plain-class]
# description = "Load it with PreTrainedTokenizerFast.from_pretrained, which follows tokenizer.json."
# code = "tokenizer = PreTrainedTokenizerFast.from_pretrained(checkpoint)"
# instead_of = "tokenizer = AutoTokenizer.from_pretrained(checkpoint)"
# ///
"""The text 'we add nine and six' is encoded as 'weaddnineandsix', with no error, so prompts and scores go wrong."""

import json
import sys
import tempfile
from pathlib import Path

from tokenizers import ByteLevelBPETokenizer
from transformers import AutoTokenizer, LlamaConfig, PreTrainedTokenizerFast

workaround = sys.argv[1] if len(sys.argv) > 1 else None
TEXT = "we add nine and six"

published = ByteLevelBPETokenizer()
published.train_from_iterator([TEXT], min_frequency=1, special_tokens=["<s>", "</s>"], show_progress=False)
settings = {"tokenizer_class": "LlamaTokenizerFast", "bos_token": "<s>", "eos_token": "</s>", "unk_token": None}
with tempfile.TemporaryDirectory() as checkpoint:
    LlamaConfig().save_pretrained(checkpoint)
    published.save(f"{checkpoint}/tokenizer.json")
    Path(checkpoint, "tokenizer_config.json").write_text(json.dumps(settings))
    tokenizer = (PreTrainedTokenizerFast if workaround == "plain-class" else AutoTokenizer).from_pretrained(checkpoint)

ids = tokenizer.encode(TEXT, add_special_tokens=False)
assert ids == published.encode(TEXT).ids, f"the ids differ from those of tokenizer.json: {published.decode(ids)!r}"
