# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers"]
#
# [tool.repro]
# title = "from_pretrained keeps a checkpoint's half precision, where it used to load float32"
# source = "https://github.com/filliptm/ComfyUI_FL-CosyVoice3/issues/6"
# package = "transformers"
# range = ">=4.37.2"
# reported = { transformers = "5.0.0" }
# expect = "bug"
# concerns = [
#   "transformers + 'from_pretrained'", "transformers.pipeline", "sentence_transformers", "peft + 'from_pretrained'",
# ]
# kind = "breaking-change"
# cause = """The default dtype is now "auto", the one that the checkpoint was saved in. Code that feeds the model \
#   float32 tensors, or puts a float32 layer after it, fails. Other code silently runs and trains in half precision."""
# departures = [
#   "A tiny Qwen2, saved in bfloat16, is given float32 embeddings directly and not by CosyVoice.",
#   "The reporter has a release candidate of the release given.",
# ]
# symptoms = [
#   { raises = "RuntimeError", match = 'mat1 and mat2 must have the same dtype, but got Float and (BFloat16|Half)' },
# ]
#
# [tool.repro.workarounds.float32]
# description = "Name the dtype. Before transformers 4.56 the keyword is torch_dtype."
# code = "model = AutoModel.from_pretrained(checkpoint, dtype=torch.float32)"
# instead_of = "model = AutoModel.from_pretrained(checkpoint)"
# ///
"""A model that is loaded without naming a dtype should take float32 input, whatever it was saved in."""

import sys
import tempfile

import torch
from transformers import AutoModel, Qwen2Config

config = Qwen2Config(
    vocab_size=32,
    hidden_size=16,
    intermediate_size=32,
    num_hidden_layers=1,
    num_attention_heads=2,
    num_key_value_heads=2,
)
with tempfile.TemporaryDirectory() as checkpoint:
    AutoModel.from_config(config).to(torch.bfloat16).save_pretrained(checkpoint)
    if sys.argv[1:] == ["float32"]:
        model = AutoModel.from_pretrained(checkpoint, dtype=torch.float32)
    else:
        model = AutoModel.from_pretrained(checkpoint)
    assert model(inputs_embeds=torch.ones(1, 3, 16)).last_hidden_state.dtype == torch.float32
