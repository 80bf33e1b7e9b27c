# /// script
# requires-python = ">=3.9"
# dependencies = ["transformers"]
#
# [tool.repro]
# title = "config.rope_theta is gone, so code that reads it with a default gets the wrong RoPE base"
# source = "https://github.com/deepspeedai/DeepSpeed/pull/8345"
# package = "transformers"
# range = ">=4.37.2"
# reported = { transformers = "5.16.1" }
# expect = "bug"
# concerns = ["'rope_theta'", "'trust_remote_code'", "'deepspeed'", "vllm", "sglang", "unsloth"]
# kind = "breaking-change"
# cause = """The config moves rope_theta into its rope_parameters dict and keeps no attribute of that name. \
#   Reading it raises, or with getattr quietly gives the fallback."""
# departures = [
#   "The script reads the config as DeepSpeed did, without DeepSpeed.",
#   "The report names no release: the one given is of its time.",
# ]
# symptoms = [
#   { raises = "AssertionError", match = "reading rope_theta from the config gave the fallback" },
#   { raises = "AttributeError", match = "Config' object has no attribute 'rope_theta'" },
# ]
#
# [tool.repro.workarounds.rope-parameters]
# description = "Read rope_theta from config.rope_parameters when the config has it."
# code = '''
# base = getattr(config, "rope_theta", 10000.0)
# base = getattr(config, "rope_parameters", {}).get("rope_theta", base)'''
# instead_of = 'base = getattr(config, "rope_theta", 10000.0)'
# ///
"""Inference engines and converters read the rotary base as getattr(config, "rope_theta", 10000.0)."""

import sys

from transformers import LlamaConfig

workaround = sys.argv[1] if len(sys.argv) > 1 else None
config = LlamaConfig(rope_theta=500000.0)
base = getattr(config, "rope_theta", 10000.0)
if workaround == "rope-parameters":
    base = getattr(config, "rope_parameters", {}).get("rope_theta", base)
assert base == 500000.0, f"reading rope_theta from the config gave the fallback, {base}"
