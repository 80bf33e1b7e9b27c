# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers", "peft"]
#
# [tool.repro]
# title = "An adapter saved by a newer peft cannot be loaded: LoraConfig got an unexpected keyword argument"
# source = "https://github.com/modelscope/ms-swift/issues/3141"
# package = "peft"
# range = ">=0.10.0"
# reported = { peft = "0.10.0" }
# expect = "bug"
# related = ["st-newer-model"]
# concerns = ["peft + 'from_pretrained'", "'load_adapter'", "'PeftModel'", "'adapter_config'", "unsloth", "axolotl"]
# kind = "library-bug"
# cause = """adapter_config.json holds every option of the peft that saved it, used or not. An older peft passes them \
#   all to its own LoraConfig, and fails at the first that it does not know."""
# departures = [
#   "The adapter is for one linear layer, and its settings are those that 0.22.0 saves.",
#   "The error names the first unknown option of the file. In the reporter's older file, that is eva_config.",
# ]
# symptoms = [
#   { raises = "TypeError", match = """LoraConfig.__init__\\(\\) got an unexpected keyword argument \
#     '(alora_invocation_tokens|corda_config|eva_config)'""" },
# ]
#
# [tool.repro.workarounds.drop-unknown]
# description = """If you cannot upgrade, remove from adapter_config.json what this peft does not know. That is safe \
#   only for options that the adapter does not use."""
# code = """
# known = {field.name for field in dataclasses.fields(LoraConfig)}
# settings = {name: value for name, value in settings.items() if name in known}"""
# ///
"""A plain LoRA adapter, which uses no newer feature, should load and take effect."""

import dataclasses
import json
import sys
import tempfile
from pathlib import Path

import torch
from peft import LoraConfig, PeftModel
from safetensors.torch import save_file

settings = json.loads("""{
  "alora_invocation_tokens": null, "alpha_pattern": {}, "arrow_config": null, "astra_config": null,
  "auto_mapping": {"base_model_class": "Sequential", "parent_library": "torch.nn.modules.container"},
  "base_model_name_or_path": null, "bias": "none", "corda_config": null, "ensure_weight_tying": false,
  "eva_config": null, "exclude_modules": null, "fan_in_fan_out": false, "inference_mode": true,
  "init_lora_weights": true, "kasa_config": null, "layer_replication": null, "layers_pattern": null,
  "layers_to_transform": null, "loftq_config": {}, "lora_alpha": 2, "lora_bias": false, "lora_dropout": 0.0,
  "lora_ga_config": null, "megatron_config": null, "megatron_core": "megatron.core", "modules_to_save": null,
  "monteclora_config": null, "peft_type": "LORA", "peft_version": "0.22.0", "qalora_group_size": 16, "r": 2,
  "rank_pattern": {}, "revision": null, "target_modules": ["0"], "target_parameters": null, "task_type": null,
  "trainable_token_indices": null, "use_bdlora": null, "use_dora": false, "use_qalora": false, "use_rslora": false,
  "velora_config": null
}""")
weights = {"base_model.model.0.lora_A.weight": torch.ones(2, 4), "base_model.model.0.lora_B.weight": torch.ones(4, 2)}
if sys.argv[1:] == ["drop-unknown"]:
    known = {field.name for field in dataclasses.fields(LoraConfig)}
    settings = {name: value for name, value in settings.items() if name in known}

base = torch.nn.Sequential(torch.nn.Linear(4, 4))
expected = base(torch.ones(1, 4)) + 8
with tempfile.TemporaryDirectory() as adapter:
    Path(adapter, "adapter_config.json").write_text(json.dumps(settings))
    save_file(weights, f"{adapter}/adapter_model.safetensors")
    assert torch.allclose(PeftModel.from_pretrained(base, adapter)(torch.ones(1, 4)), expected)
