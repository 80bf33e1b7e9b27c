# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "accelerate"]
#
# [tool.repro]
# title = "unwrap_model fails on a model in which only a submodule is compiled"
# source = "https://github.com/huggingface/accelerate/issues/3879"
# package = "accelerate"
# range = ">=1.2.1"
# reported = { accelerate = "1.12.0" }
# expect = "bug"
# concerns = [
#   "accelerate + 'compile'", "accelerate + 'dynamo'", "'Trainer' + 'compile'", "'unwrap_model'",
#   "'extract_model_from_parallel'", "unsloth",
# ]
# kind = "library-bug"
# cause = """accelerate takes any model with a torch.compile'd submodule for one that it compiled by regions \
#   itself, and looks for an _orig_mod on the top module."""
# departures = ["The script calls unwrap_model itself, on two layers, rather than through Trainer."]
# symptoms = [
#   { raises = "KeyError", match = "^'_orig_mod'$" },
#   { raises = "AttributeError", match = "object has no attribute '_orig_mod'" },
# ]
# ///
"""Accelerator.unwrap_model, which Trainer calls, should accept a model that has a compiled submodule."""

import torch
from accelerate import Accelerator

model = torch.nn.Sequential(torch.compile(torch.nn.Linear(4, 4), backend="eager"), torch.nn.ReLU())
assert isinstance(Accelerator().unwrap_model(model), torch.nn.Sequential)
