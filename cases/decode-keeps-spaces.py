# /// script
# requires-python = ">=3.9"
# dependencies = ["transformers", "tokenizers"]
#
# [tool.repro]
# title = "decode() leaves a space before punctuation, where it used to remove it"
# source = "https://github.com/huggingface/transformers/issues/31884"
# package = "transformers"
# range = ">=4.43.0"
# reported = { transformers = "4.45.1" }
# expect = "bug"
# concerns = ["transformers + 'decode'", "transformers.pipeline"]
# kind = "breaking-change"
# cause = "clean_up_tokenization_spaces is off for a tokenizer whose configuration does not set it. It used to be on."
# departures = [
#   "A word-level tokenizer made in the script stands in for any whose configuration lacks the key.",
#   "The source announces the change, and names no release on which it shows.",
# ]
# symptoms = [{ measure = "output", good = "4.44.2" }]
#
# [tool.repro.workarounds.ask-for-it]
# description = "Pass clean_up_tokenization_spaces=True."
# code = "PreTrainedTokenizerFast(tokenizer_object=Tokenizer(model), clean_up_tokenization_spaces=True)"
# instead_of = "PreTrainedTokenizerFast(tokenizer_object=Tokenizer(model))"
# ///
"""The same ids give another text, with no error, so exact-match scores and stored outputs change."""

import sys

from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from transformers import PreTrainedTokenizerFast

options = {"clean_up_tokenization_spaces": True} if sys.argv[1:] == ["ask-for-it"] else {}
words = ["yes", ",", "it", "works", ".", "<unk>"]
model = WordLevel({word: number for number, word in enumerate(words)}, unk_token="<unk>")
print(repr(PreTrainedTokenizerFast(tokenizer_object=Tokenizer(model), **options).decode([0, 1, 2, 3, 4])))
