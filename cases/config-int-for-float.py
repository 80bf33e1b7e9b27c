# /// script
# requires-python = ">=3.9"
# dependencies = ["transformers"]
#
# [tool.repro]
# title = "A config.json that has 1 where a float is expected no longer loads: expected float, got int"
# source = "https://github.com/jundot/omlx/issues/432"
# package = "transformers"
# range = ">=4.51.0"
# reported = { transformers = "5.4.0" }
# expect = "bug"
# concerns = ["'config.json'", "'deepseek'", "transformers + 'trust_remote_code'", "vllm", "sglang", "mlx_lm"]
# kind = "library-bug"
# cause = """Configs are now dataclasses whose types are checked strictly, and a whole number is not taken for a \
#   float. Some fields allow both, but published checkpoints have whole numbers in others too."""
# departures = [
#   "A DeepSeek-V3 config with only the reported field stands in for GigaChat 3.1's, and is loaded without oMLX.",
#   "The report names no release: the one given is of its time.",
# ]
# symptoms = [{ raises = "StrictDataclassFieldValidationError", match = "expected float, got int" }]
#
# [tool.repro.workarounds.decimal-point]
# description = "In config.json, write the number with a decimal point."
# code = '"routed_scaling_factor": 1.0'
# instead_of = '"routed_scaling_factor": 1'
# ///
"""JSON has one kind of number, and many tools write 1.0 as 1. AutoTokenizer and pipelines load the config too."""

import json
import sys
import tempfile
from pathlib import Path

from transformers import AutoConfig

saved = {"model_type": "deepseek_v3", "routed_scaling_factor": 1.0 if sys.argv[1:] == ["decimal-point"] else 1}

with tempfile.TemporaryDirectory() as checkpoint:
    Path(checkpoint, "config.json").write_text(json.dumps(saved))
    assert AutoConfig.from_pretrained(checkpoint).routed_scaling_factor == 1
