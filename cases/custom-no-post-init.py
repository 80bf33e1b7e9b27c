# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers"]
#
# [tool.repro]
# title = "A custom model that never calls post_init cannot be loaded: no attribute all_tied_weights_keys"
# source = "https://github.com/ML-GSAI/LLaDA/issues/130"
# package = "transformers"
# range = ">=4.37.2"
# reported = { transformers = "5.3.0" }
# expect = "bug"
# related = ["custom-buffer-garbage", "custom-init-overwrites"]
# concerns = [
#   "'PreTrainedModel'", "'trust_remote_code'", "transformers + 'config_class'", "transformers + 'init_weights'",
#   "'register_for_auto_class'", "'all_tied_weights_keys'",
# ]
# kind = "breaking-change"
# cause = """from_pretrained reads all_tied_weights_keys, which only post_init sets. Much remote code on the Hub was \
#   written when that call could be left out."""
# departures = [
#   "A one-layer model defined in the script stands in for LLaDA's remote code.",
#   "The reporter names 4.38.2, which has no such attribute: the release given is the newest of the report's day.",
# ]
# symptoms = [{ raises = "AttributeError", match = "has no attribute 'all_tied_weights_keys'" }]
#
# [tool.repro.workarounds.post-init]
# description = "End the model's __init__ with self.post_init()."
# code = "self.post_init()"
# ///
"""A PreTrainedModel subclass, such as one loaded with trust_remote_code=True, should load what it saved."""

import sys
import tempfile

import torch
from transformers import PretrainedConfig, PreTrainedModel

workaround = sys.argv[1] if len(sys.argv) > 1 else None


class RemoteConfig(PretrainedConfig):
    model_type = "remote"


class RemoteModel(PreTrainedModel):
    config_class = RemoteConfig

    def __init__(self, config: RemoteConfig) -> None:
        super().__init__(config)
        self.head = torch.nn.Linear(8, 2)
        if workaround == "post-init":
            self.post_init()


saved = RemoteModel(RemoteConfig())
with tempfile.TemporaryDirectory() as checkpoint:
    saved.save_pretrained(checkpoint)
    assert torch.equal(RemoteModel.from_pretrained(checkpoint).head.weight, saved.head.weight)
