# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers", "accelerate", "bitsandbytes"]
#
# [tool.repro]
# title = "load_in_8bit leaves Falcon's linear layers unquantised"
# source = "https://github.com/huggingface/transformers/pull/44588"
# package = "transformers"
# range = ">=4.53.0"
# reported = { transformers = "5.5.0" }
# expect = "bug"
# hold = { bitsandbytes = "0.48.2" }
# related = ["falcon-int8-adapter"]
# concerns = [
#   "'falcon'", "bitsandbytes", "'load_in_8bit'", "'load_in_4bit'", "'BitsAndBytes'", "'quantization_config'",
# ]
# kind = "library-bug"
# cause = """The bitsandbytes integration replaces only modules whose type is exactly nn.Linear. Falcon's layers \
#   are a subclass, FalconLinear, so they keep their full-size weights."""
# departures = [
#   "Before 4.53.0, transformers refuses bitsandbytes on a plain CPU, so the script cannot run there.",
#   "No public report is known: the link is a change about quantising another model's subclass of nn.Linear.",
# ]
# symptoms = [{ raises = "AssertionError", match = 'the 8-bit load left \d+ of \d+ linear layers unquantised' }]
# ///
"""A Falcon loaded with BitsAndBytesConfig(load_in_8bit=True) should hold int8 weights, and so use less memory."""

import tempfile

import torch
from transformers import BitsAndBytesConfig, FalconConfig, FalconForCausalLM

config = FalconConfig(vocab_size=128, hidden_size=64, num_hidden_layers=1, num_attention_heads=4)
with tempfile.TemporaryDirectory() as checkpoint:
    FalconForCausalLM(config).save_pretrained(checkpoint)
    model = FalconForCausalLM.from_pretrained(
        checkpoint,
        device_map="cuda" if torch.cuda.is_available() else "cpu",
        quantization_config=BitsAndBytesConfig(load_in_8bit=True),
    )

layers = [module for module in model.transformer.h.modules() if isinstance(module, torch.nn.Linear)]
missed = sum(layer.weight.dtype != torch.int8 for layer in layers)
assert not missed, f"the 8-bit load left {missed} of {len(layers)} linear layers unquantised"
