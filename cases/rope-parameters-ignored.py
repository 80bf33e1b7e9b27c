# /// script
# requires-python = ">=3.9"
# dependencies = ["transformers"]
#
# [tool.repro]
# title = "A model saved by transformers 5 silently gets the default RoPE base in transformers 4"
# source = "https://github.com/vllm-project/vllm/pull/44158"
# package = "transformers"
# range = ">=4.40.0"
# reported = { transformers = "4.57.6" }
# expect = "bug"
# concerns = [
#   "transformers + 'from_pretrained'", "'rope_theta'", "'rope_parameters'", "transformers.pipeline", "vllm",
#   "sglang", "mlx_lm", "trl", "sentence_transformers", "setfit", "unsloth", "axolotl",
# ]
# kind = "breaking-change"
# cause = """transformers 5 saves rope_theta only inside rope_parameters. Older releases keep that key without \
#   reading it, and fall back on the class's default, so the model loads and computes wrong positions."""
# departures = [
#   "The script loads the RoPE settings that transformers 5.0.0 saves for Llama, without vLLM or a model.",
#   "The report names no release: the one given is of its time.",
# ]
# related = ["rope-theta-attribute"]
# symptoms = [{ raises = "AssertionError", match = "the saved RoPE base of 500000 was loaded as" }]
#
# [tool.repro.workarounds.top-level]
# description = "In config.json, repeat rope_theta at the top level. A model with scaled RoPE needs rope_scaling too."
# code = 'saved["rope_theta"] = saved["rope_parameters"]["rope_theta"]'
# ///
"""A fine-tune that is served by an older transformers gives worse text, with no error or warning."""

import json
import sys
import tempfile
from pathlib import Path

from transformers import AutoConfig

saved = {
    "model_type": "llama",
    "rope_parameters": {"rope_theta": 500000.0, "rope_type": "default"},
    "transformers_version": "5.0.0",
}
if sys.argv[1:] == ["top-level"]:
    saved["rope_theta"] = saved["rope_parameters"]["rope_theta"]

with tempfile.TemporaryDirectory() as checkpoint:
    Path(checkpoint, "config.json").write_text(json.dumps(saved))
    config = AutoConfig.from_pretrained(checkpoint)

# Where a config has the attribute, that is what its model reads.
base = config.rope_theta if hasattr(config, "rope_theta") else config.rope_parameters["rope_theta"]
assert base == 500000.0, f"the saved RoPE base of 500000 was loaded as {base}"
