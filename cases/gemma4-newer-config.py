# /// script
# requires-python = ">=3.10"
# dependencies = ["torch", "transformers"]
#
# [tool.repro]
# title = "A Gemma 4 saved by transformers 5.15 cannot be loaded by an older release, which lacks its heads' sizes"
# source = "https://github.com/jundot/omlx/issues/3537"
# package = "transformers"
# range = ">=5.5.0"
# reported = { transformers = "5.13.1" }
# expect = "bug"
# related = ["gemma4-head-dim"]
# applies = ["transformers>=5.5.0"]
# concerns = ["'gemma4'", "'gemma-4'", "'gemma_4'", "'per_layer_config'", "'global_head_dim'"]
# kind = "breaking-change"
# cause = """transformers 5.15 saves the sizes of the full-attention layers in per_layer_config, and leaves out \
#   global_head_dim and num_global_key_value_heads. Older releases build those layers from the keys that are gone."""
# departures = [
#   "The report loads the checkpoint with mlx-vlm. The script uses transformers, of a release before the writer's.",
#   "A tiny text model has the heads of Gemma 4 26B, and its config.json is given the form that 5.15.0 saves.",
#   "Models without attention_k_eq_v are not run, and may load on more releases.",
# ]
# symptoms = [
#   { raises = "TypeError", match = "unsupported operand .* //: 'int' and 'NoneType'", raised_in = "transformers" },
#   { raises = "AmbiguousGlobalPerLayerAttributeError", match = "is a per-layer attribute" },
# ]
#
# [tool.repro.workarounds.global-keys]
# description = "In config.json, or its text_config, replace per_layer_config by two keys with the same values."
# code = '''
# del saved["per_layer_config"]
# saved.update(global_head_dim=512, num_global_key_value_heads=2)'''
# ///
"""A model that is fine-tuned or merged with a newer transformers is often served with an older one."""

import json
import sys
import tempfile
from pathlib import Path

import torch
from transformers import AutoConfig, AutoModelForCausalLM

common = {
    "model_type": "gemma4_text",
    "vocab_size": 32,
    "hidden_size": 16,
    "intermediate_size": 16,
    "hidden_size_per_layer_input": 0,
    "num_hidden_layers": 2,
    "layer_types": ["sliding_attention", "full_attention"],
    "attention_k_eq_v": True,
    "num_attention_heads": 16,
    "num_key_value_heads": 8,
    "head_dim": 256,
}
config = AutoConfig.for_model(**common, global_head_dim=512, num_global_key_value_heads=2)
model = AutoModelForCausalLM.from_config(config).eval()

saved = {**common, "per_layer_config": {"1": {"head_dim": 512, "num_key_value_heads": 2}}}
if sys.argv[1:] == ["global-keys"]:
    del saved["per_layer_config"]
    saved.update(global_head_dim=512, num_global_key_value_heads=2)

with tempfile.TemporaryDirectory() as checkpoint:
    model.save_pretrained(checkpoint)
    Path(checkpoint, "config.json").write_text(json.dumps(saved))
    loaded = AutoModelForCausalLM.from_pretrained(checkpoint)
    prompt = torch.tensor([[5, 6, 7]])
    torch.testing.assert_close(loaded(prompt).logits, model(prompt).logits)
