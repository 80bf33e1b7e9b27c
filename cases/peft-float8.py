# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers<5.19", "peft"]  # Later releases of transformers refuse the torch held here.
#
# [tool.repro]
# title = "get_peft_model fails on a torch that has no float8_e8m0fnu"
# source = "https://github.com/huggingface/peft/issues/3158"
# package = "peft"
# range = ">=0.14.0"
# reported = { peft = "0.19.0" }
# expect = "bug"
# hold = { torch = "2.5.1" }
# applies = ["torch<2.7"]
# concerns = ["peft", "'peft'", "'load_adapter'", "'add_adapter'", "'lora'", "unsloth", "axolotl"]
# kind = "library-bug"
# cause = """When it casts adapter weights to float32, peft looks up a list of low-precision dtypes on torch by \
#   name, without checking that this torch has them all."""
# departures = ["One unquantised linear layer stands in for the reporter's 4-bit model."]
# symptoms = [{ raises = "AttributeError", match = "module 'torch' has no attribute 'float8_e8m0fnu'" }]
#
# [tool.repro.workarounds.no-autocast]
# description = "Pass autocast_adapter_dtype=False to get_peft_model."
# code = "model = get_peft_model(net, config, autocast_adapter_dtype=False)"
# instead_of = "model = get_peft_model(net, config)"
# ///
"""LoRA should attach to a plain torch module, on any torch that peft allows."""

import sys

import torch
from peft import LoraConfig, get_peft_model

workaround = sys.argv[1] if len(sys.argv) > 1 else None
net = torch.nn.Sequential(torch.nn.Linear(4, 4))
config = LoraConfig(r=2, target_modules=["0"])
model = get_peft_model(net, config, autocast_adapter_dtype=workaround != "no-autocast")
assert model(torch.ones(1, 4)).shape == (1, 4)
