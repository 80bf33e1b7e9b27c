# /// script
# requires-python = ">=3.10"
# dependencies = ["transformers"]
#
# [tool.repro]
# title = "Reading head_dim from a Gemma 4 config raises AmbiguousGlobalPerLayerAttributeError, even with a default"
# source = "https://github.com/unslothai/unsloth/pull/8492"
# package = "transformers"
# range = ">=5.5.0"
# reported = { transformers = "5.15.0" }
# expect = "bug"
# related = ["gemma4-newer-config"]
# applies = ["transformers>=5.5.0"]
# concerns = ["'gemma4'", "'gemma-4'", "'gemma_4'", "'global_head_dim'"]
# kind = "breaking-change"
# cause = """Gemma 4's config now keeps the sizes of its heads for each layer, and refuses to give one for the whole \
#   model. The refusal is no AttributeError, so it passes through hasattr, and through getattr with a default."""
# departures = ["The script reads the attribute from a short config.json, without Unsloth or a model."]
# symptoms = [{ raises = "RuntimeError", match = "'head_dim' is a per-layer attribute" }]
#
# [tool.repro.workarounds.per-layer]
# description = "Read each layer's own config. In a library that makes the read for you, look for a newer release."
# code = "largest = max(layer.head_dim for layer in config.per_layer_config)"
# instead_of = 'largest = max(getattr(config, name, 0) for name in ("head_dim", "global_head_dim"))'
# ///
"""vLLM, Unsloth and compressed-tensors each ask the config for the size of a head while they load a model. Gemma 4
has heads of 256 in its sliding layers, and of 512 in the others."""

import json
import sys
import tempfile
from pathlib import Path

from transformers import AutoConfig

saved = {
    "model_type": "gemma4_text",
    "num_hidden_layers": 2,
    "layer_types": ["sliding_attention", "full_attention"],
    "head_dim": 256,
    "global_head_dim": 512,
}
with tempfile.TemporaryDirectory() as checkpoint:
    Path(checkpoint, "config.json").write_text(json.dumps(saved))
    config = AutoConfig.from_pretrained(checkpoint)

if sys.argv[1:] == ["per-layer"]:
    largest = max(layer.head_dim for layer in config.per_layer_config)
else:
    largest = max(getattr(config, name, 0) for name in ("head_dim", "global_head_dim"))
assert largest == 512, f"the largest head is given as {largest}"
