# /// script
# requires-python = ">=3.10"
# dependencies = ["torch", "diffusers", "transformers", "accelerate"]
#
# [tool.repro]
# title = "from_single_file fails beside a newer transformers: 'CLIPTextModel' has no attribute 'text_model'"
# source = "https://github.com/huggingface/diffusers/issues/13833"
# package = "diffusers"
# range = ">=0.32.1"
# reported = { diffusers = "0.38.0" }
# expect = "bug"
# hold = { torch = "2.13.0", transformers = "5.6.2" }
# applies = ["transformers>=5.6"]
# related = ["diffusers-clip-lora"]
# concerns = ["'from_single_file'", "'create_diffusers_clip_model_from_ldm'"]
# kind = "library-bug"
# cause = """transformers took the text_model level out of CLIPTextModel. diffusers reads the encoder's width through \
#   it when it converts a Stable Diffusion checkpoint. Other code that uses text_encoder.text_model fails alike."""
# departures = [
#   "The checkpoint and the pipeline hold only a tiny text encoder.",
#   "The release given is the newest of the report's day.",
# ]
# symptoms = [{ raises = "AttributeError", match = "'CLIPTextModel' object has no attribute 'text_model'" }]
#
# [tool.repro.workarounds.older-transformers]
# description = "Downgrade transformers to a release before 5.6."
# hold = { transformers = "5.5.4" }
# ///
"""The text encoder of a Stable Diffusion checkpoint in one file should load, with its weights."""

import json
import tempfile
from pathlib import Path

import torch
from diffusers import DiffusionPipeline
from diffusers.loaders import FromSingleFileMixin
from safetensors.torch import save_file
from transformers import CLIPTextConfig, CLIPTextModel


class TextPipeline(DiffusionPipeline, FromSingleFileMixin):
    def __init__(self, text_encoder: CLIPTextModel) -> None:
        super().__init__()
        self.register_modules(text_encoder=text_encoder)


config = CLIPTextConfig(hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2)
saved = CLIPTextModel(config)
weights = {
    "cond_stage_model.transformer.text_model." + key.removeprefix("text_model."): value
    for key, value in saved.state_dict().items()
}
index = {"_class_name": "TextPipeline", "text_encoder": ["transformers", "CLIPTextModel"]}

with tempfile.TemporaryDirectory() as folder:
    save_file(weights, f"{folder}/checkpoint.safetensors")
    config.save_pretrained(f"{folder}/text_encoder")
    Path(folder, "model_index.json").write_text(json.dumps(index))
    pipeline = TextPipeline.from_single_file(f"{folder}/checkpoint.safetensors", config=folder, local_files_only=True)
    assert torch.equal(pipeline.text_encoder.get_input_embeddings().weight, saved.get_input_embeddings().weight)
