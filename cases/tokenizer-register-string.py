# /// script
# requires-python = ">=3.9"
# dependencies = ["transformers"]
#
# [tool.repro]
# title = "mlx-lm cannot be imported, as AutoTokenizer.register fails: 'str' object has no attribute '__module__'"
# source = "https://github.com/ml-explore/mlx-lm/issues/1458"
# package = "transformers"
# range = ">=4.46.3"
# reported = { transformers = "5.13.0" }
# expect = "bug"
# related = ["auto-register-ignored"]
# concerns = [
#   "mlx_lm", "mlx_vlm", "mlx_audio", "transformers + 'register' + '_tokenizer_class'",
#   "transformers.AutoProcessor.register + 'AutoProcessor'",
# ]
# kind = "library-bug"
# cause = """register now reads the module of its first argument, which is meant to be a config class. mlx-lm 0.31.3 \
#   passes a name there while it is imported, and mlx-vlm does so for its processors."""
# departures = ["The script makes the kind of call that mlx-lm makes, without mlx-lm."]
# symptoms = [{ raises = "AttributeError", match = "'str' object has no attribute '__module__'" }]
#
# [tool.repro.workarounds.config-class]
# description = "In your own code, register the tokenizer under a config class of your own."
# code = "AutoTokenizer.register(LineConfig, fast_tokenizer_class=LineTokenizer)"
# instead_of = 'AutoTokenizer.register("LineTokenizer", fast_tokenizer_class=LineTokenizer)'
# ///
"""Registering a tokenizer class should let AutoTokenizer find it by the name that a checkpoint gives."""

import sys

from transformers import AutoTokenizer, PretrainedConfig, PreTrainedTokenizerFast
from transformers.models.auto.tokenization_auto import tokenizer_class_from_name


class LineConfig(PretrainedConfig):
    model_type = "line"


class LineTokenizer(PreTrainedTokenizerFast):
    pass


if sys.argv[1:] == ["config-class"]:
    AutoTokenizer.register(LineConfig, fast_tokenizer_class=LineTokenizer)
else:
    AutoTokenizer.register("LineTokenizer", fast_tokenizer_class=LineTokenizer)
assert tokenizer_class_from_name("LineTokenizer") is LineTokenizer
