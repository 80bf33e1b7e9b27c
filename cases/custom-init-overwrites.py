# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers"]
#
# [tool.repro]
# title = "from_pretrained gives a custom model random weights in place of the saved ones, without a warning"
# source = "https://github.com/huggingface/transformers/issues/46620"
# package = "transformers"
# range = ">=4.44.2"
# reported = { transformers = "5.12.0" }
# expect = "bug"
# related = ["custom-buffer-garbage", "custom-no-post-init"]
# concerns = ["'PreTrainedModel'", "'trust_remote_code'", "'_init_weights'", "transformers + 'post_init'"]
# kind = "library-bug"
# cause = """After loading, transformers calls _init_weights on every module, and relies on patched torch.nn.init \
#   functions to skip what was loaded. An _init_weights that writes through .data goes round them."""
# departures = ["The thread confirms it on a development build after 5.12."]
# symptoms = [{ raises = "AssertionError", match = "the loaded weights are not the saved ones" }]
#
# [tool.repro.workarounds.nn-init]
# description = "In _init_weights, call torch.nn.init functions on the parameter itself, not methods of its .data."
# code = "torch.nn.init.normal_(module.weight, std=0.02)"
# instead_of = "module.weight.data.normal_(std=0.02)"
# ///
"""A PreTrainedModel subclass whose _init_weights is written as in transformers 4 should load what it saved."""

import sys
import tempfile

import torch
from transformers import PretrainedConfig, PreTrainedModel

workaround = sys.argv[1] if len(sys.argv) > 1 else None


class ScorerConfig(PretrainedConfig):
    model_type = "scorer"


class Scorer(PreTrainedModel):
    config_class = ScorerConfig

    def __init__(self, config: ScorerConfig) -> None:
        super().__init__(config)
        self.head = torch.nn.Linear(8, 2, bias=False)
        self.post_init()

    def _init_weights(self, module: torch.nn.Module) -> None:
        if module is self.head and workaround == "nn-init":
            torch.nn.init.normal_(module.weight, std=0.02)
        elif module is self.head:
            module.weight.data.normal_(std=0.02)


trained = Scorer(ScorerConfig())
trained.head.weight.data.fill_(3.0)
with tempfile.TemporaryDirectory() as checkpoint:
    trained.save_pretrained(checkpoint)
    loaded = Scorer.from_pretrained(checkpoint)
    assert torch.equal(loaded.head.weight, trained.head.weight), "the loaded weights are not the saved ones"
