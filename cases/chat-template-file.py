# /// script
# requires-python = ">=3.9"
# dependencies = ["transformers", "tokenizers"]
#
# [tool.repro]
# title = "save_pretrained leaves the chat template out of tokenizer_config.json, where other tools look for it"
# source = "https://github.com/huggingface/text-generation-inference/issues/3247"
# package = "transformers"
# range = ">=4.37.2"
# reported = { transformers = "4.52.3" }
# expect = "bug"
# concerns = ["'tokenizer_config'", "'gguf'", "'ollama'", "llama_cpp", "vllm + 'save_pretrained'"]
# kind = "breaking-change"
# cause = """The template is now saved in a file of its own, chat_template.jinja. Servers and converters that read \
#   only tokenizer_config.json take the model to have none."""
# departures = [
#   "The script reads the saved settings itself, without Text Generation Inference.",
#   "The report names no release: the one given is of its time.",
# ]
# symptoms = [{ raises = "AssertionError", match = "tokenizer_config.json has no chat template" }]
#
# [tool.repro.workarounds.inline]
# description = "Pass save_jinja_files=False."
# code = "tokenizer.save_pretrained(checkpoint, save_jinja_files=False)"
# instead_of = "tokenizer.save_pretrained(checkpoint)"
# ///
"""A fine-tune that is saved without any warning then fails in the server, with "template not found"."""

import json
import sys
import tempfile
from pathlib import Path

from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from transformers import PreTrainedTokenizerFast

TEMPLATE = "{% for turn in messages %}{{ turn.content }}{% endfor %}"
options = {"save_jinja_files": False} if sys.argv[1:] == ["inline"] else {}

tokenizer = PreTrainedTokenizerFast(tokenizer_object=Tokenizer(WordLevel({"?": 0}, "?")), chat_template=TEMPLATE)
with tempfile.TemporaryDirectory() as checkpoint:
    tokenizer.save_pretrained(checkpoint, **options)
    settings = json.loads(Path(checkpoint, "tokenizer_config.json").read_text())
assert settings.get("chat_template") == TEMPLATE, "tokenizer_config.json has no chat template"
