# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers"]
#
# [tool.repro]
# title = "AutoModel.register silently ignores a class that is to replace a built-in model, even with exist_ok=True"
# source = "https://github.com/RobTand/prismaquant/issues/19"
# package = "transformers"
# range = ">=4.51.0"
# reported = { transformers = "5.13.1" }
# expect = "bug"
# related = ["tokenizer-register-string"]
# concerns = ["transformers + 'AutoModel' + 'register' + 'exist_ok'", "transformers + '_MAPPING' + 'register'"]
# kind = "library-bug"
# cause = """So that remote code cannot take over a built-in architecture, register returns at once if the config \
#   class is one of transformers' own. It does not warn, and the Auto classes go on building the stock model."""
# departures = ["An empty subclass of a tiny Qwen3 stands in for the report's own copy of the model."]
# symptoms = [{ raises = "AssertionError", match = "the registered class was passed over" }]
#
# [tool.repro.workarounds.own-class]
# description = "Build or load the model with your class, not with the Auto class."
# code = "model = PatchedQwen3(config)"
# instead_of = "model = AutoModelForCausalLM.from_config(config)"
# ///
"""After a class is registered for Qwen3Config with exist_ok=True, AutoModelForCausalLM should build that class."""

import sys

from transformers import AutoModelForCausalLM, Qwen3Config, Qwen3ForCausalLM


class PatchedQwen3(Qwen3ForCausalLM):
    pass


AutoModelForCausalLM.register(Qwen3Config, PatchedQwen3, exist_ok=True)
config = Qwen3Config(vocab_size=32, hidden_size=16, intermediate_size=16, num_hidden_layers=1, head_dim=4)
model = PatchedQwen3(config) if sys.argv[1:] == ["own-class"] else AutoModelForCausalLM.from_config(config)
assert type(model) is PatchedQwen3, f"the registered class was passed over for {type(model).__name__}"
