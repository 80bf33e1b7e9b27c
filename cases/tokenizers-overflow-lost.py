# /// script
# requires-python = ">=3.9"
# dependencies = ["tokenizers"]
#
# [tool.repro]
# title = "Truncation with a stride loses the overflowing windows of a long text"
# source = "https://github.com/huggingface/tokenizers/issues/2091"
# package = "tokenizers"
# range = ">=0.20.0"
# reported = { tokenizers = "0.23.1" }
# expect = "bug"
# concerns = [
#   "'overflow'", "'enable_truncation'", "transformers + 'stride'", "tokenizers + 'stride'", "'question-answering'",
#   "'QuestionAnswering'",
# ]
# kind = "library-bug"
# cause = """To save time, encoding stops once it has max_length tokens. The rest of the text, from which the \
#   overflowing windows are cut, is never tokenized."""
# departures = [
#   "The rewritten API of tokenizers 1.0 has no stride or overflowing windows, so the script cannot run there.",
# ]
# symptoms = [{ raises = "AssertionError", match = 'the overflowing windows cover only \d+ of \d+ tokens' }]
# ///
"""Encoding.overflowing, which return_overflowing_tokens uses for sliding windows, should hold the rest of the text."""

from tokenizers import Tokenizer, models, pre_tokenizers

WORDS = ["?", *(f"w{index}" for index in range(30))]
backend = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, unk_token="?"))
backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
backend.enable_truncation(max_length=8, stride=3)

first = backend.encode(" ".join(WORDS[1:]))
seen = {token for window in (first, *first.overflowing) for token in window.ids}
assert len(seen) == 30, f"the overflowing windows cover only {len(seen)} of 30 tokens"
