# /// script
# requires-python = ">=3.10"
# dependencies = ["transformers"]
#
# [tool.repro]
# title = "A Mamba hybrid's layer types are renamed on loading, so code that looks for 'attention' finds no such layer"
# source = "https://github.com/ggml-org/llama.cpp/pull/27729"
# package = "transformers"
# range = ">=5.3.0"
# reported = { transformers = "5.13.1" }
# expect = "bug"
# applies = ["transformers>=5.3.0"]
# concerns = ["'layers_block_type'", "'nemotron'", "'granite-4'", "'granitemoehybrid'", "'zamba'"]
# kind = "breaking-change"
# cause = """The config now turns "mamba" into "linear_attention" and "attention" into "full_attention", whatever \
#   config.json says. Comparisons with the old names are silently false, and look-ups by the new ones fail."""
# departures = ["The script counts the layers of a short Nemotron-H config, without converting a model to GGUF."]
# symptoms = [{ raises = "AssertionError", match = "no attention layer is found among .*'full_attention'" }]
#
# [tool.repro.workarounds.both-names]
# description = "Accept both names for each type of layer."
# code = 'names = {"attention", "full_attention"}'
# instead_of = 'names = {"attention"}'
# ///
"""Converters and servers pick a hybrid's attention layers out by the names in its config. llama.cpp's converter found
none in Nemotron 3.5, and wrote a file that could not be loaded."""

import json
import sys
import tempfile
from pathlib import Path

from transformers import AutoConfig

saved = {"model_type": "nemotron_h", "layers_block_type": ["mamba", "moe", "attention", "moe"]}
with tempfile.TemporaryDirectory() as checkpoint:
    Path(checkpoint, "config.json").write_text(json.dumps(saved))
    types = AutoConfig.from_pretrained(checkpoint).layers_block_type

names = {"attention", "full_attention"} if sys.argv[1:] == ["both-names"] else {"attention"}
found = [index for index, name in enumerate(types) if name in names]
assert found, f"no attention layer is found among {types}"
assert found == [2]
