# /// script
# requires-python = ">=3.10"
# dependencies = ["torch", "diffusers", "transformers", "peft"]
#
# [tool.repro]
# title = "A LoRA with weights for the CLIP text encoder cannot be loaded beside a newer transformers: IndexError"
# source = "https://github.com/huggingface/diffusers/issues/13984"
# package = "diffusers"
# range = ">=0.32.1"
# reported = { diffusers = "0.38.0" }
# expect = "bug"
# hold = { torch = "2.13.0", transformers = "5.6.2", peft = "0.19.1" }
# applies = ["transformers>=5.6"]
# related = ["diffusers-clip-single-file"]
# concerns = ["'load_lora_weights'", "'load_lora_into_text_encoder'"]
# kind = "library-bug"
# cause = """transformers took the text_model level out of CLIPTextModel, but LoRA files still have it in their keys. \
#   diffusers then finds no layer that the file is for, and takes the first item of an empty list of ranks."""
# departures = [
#   "One layer's LoRA is loaded into a tiny text encoder alone, by the step that load_lora_weights calls.",
#   "The keys are in diffusers' format, to which the reporter's kohya file for FLUX is converted first.",
#   "The release given is the newest of the report's day.",
# ]
# symptoms = [{ raises = "IndexError", match = "list index out of range", raised_in = "diffusers.utils.peft_utils" }]
#
# [tool.repro.workarounds.rename-keys]
# description = "Drop text_model from the keys of the first text encoder. lora_state_dict reads them from a file."
# code = 'weights = {key.replace("text_encoder.text_model.", "text_encoder."): value for key, value in weights.items()}'
# ///
"""A LoRA that was trained for a CLIP text encoder should load into it, with its weights."""

import sys

import torch
from diffusers.loaders import StableDiffusionLoraLoaderMixin
from transformers import CLIPTextConfig, CLIPTextModel

encoder = CLIPTextModel(
    CLIPTextConfig(hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2)
)
layer = "text_encoder.text_model.encoder.layers.0.self_attn.q_proj"
weights = {
    f"{layer}.lora_linear_layer.down.weight": torch.ones(2, 16),
    f"{layer}.lora_linear_layer.up.weight": torch.ones(16, 2),
}
if sys.argv[1:] == ["rename-keys"]:
    weights = {key.replace("text_encoder.text_model.", "text_encoder."): value for key, value in weights.items()}

StableDiffusionLoraLoaderMixin.load_lora_into_text_encoder(weights, None, encoder, prefix="text_encoder")
assert [parameter.sum().item() for name, parameter in encoder.named_parameters() if "lora_" in name] == [32, 32]
