# /// script
# requires-python = ">=3.9"
# dependencies = ["transformers", "tokenizers", "jinja2"]
#
# [tool.repro]
# title = "apply_chat_template returns a dict, so the length of a tokenized chat is always 2"
# source = "https://github.com/NovaSky-AI/SkyRL/pull/1325"
# package = "transformers"
# range = ">=4.37.2"
# reported = { transformers = "5.3.0" }
# expect = "bug"
# related = ["trl-prompt-in-loss"]
# concerns = ["'apply_chat_template'"]
# kind = "breaking-change"
# cause = """return_dict now defaults to True. Code that takes len() of the result, to mask a prompt or check a \
#   limit, counts the keys of a BatchEncoding and raises nothing."""
# departures = ["A four-word tokenizer is used directly, without SkyRL."]
# symptoms = [{ raises = "AssertionError", match = 'a chat of 4 tokens has length \d+, being a BatchEncoding' }]
#
# [tool.repro.workarounds.return-dict]
# description = "Pass return_dict=False."
# code = "ids = tokenizer.apply_chat_template(chat, return_dict=False)"
# instead_of = "ids = tokenizer.apply_chat_template(chat)"
# ///
"""With tokenize=True, its default, apply_chat_template used to give the list of token ids."""

import sys

from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

workaround = sys.argv[1] if len(sys.argv) > 1 else None
words = Tokenizer(models.WordLevel({"how": 0, "long": 1, "is": 2, "this": 3}))
words.pre_tokenizer = pre_tokenizers.Whitespace()
tokenizer = PreTrainedTokenizerFast(
    tokenizer_object=words,
    chat_template="{% for turn in messages %}{{ turn.content }}{% endfor %}",
    model_input_names=["input_ids", "attention_mask"],
)

chat = [{"role": "user", "content": "how long is this"}]
ids = tokenizer.apply_chat_template(chat, **({"return_dict": False} if workaround == "return-dict" else {}))
assert len(ids) == 4, f"a chat of 4 tokens has length {len(ids)}, being a {type(ids).__name__}"
