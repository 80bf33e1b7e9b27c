# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers"]
#
# [tool.repro]
# title = "from_pretrained leaves a custom model's non-persistent buffers as uninitialised memory"
# source = "https://github.com/huggingface/transformers/issues/48892"
# package = "transformers"
# range = ">=4.37.2"
# reported = { transformers = "5.17.0" }
# expect = "bug"
# related = ["custom-init-overwrites", "custom-no-post-init"]
# concerns = [
#   "'PreTrainedModel'", "'trust_remote_code'", "transformers + 'register_buffer'",
#   "transformers + torch.nn.Buffer",
# ]
# kind = "breaking-change"
# cause = """The model is built on the meta device, so what __init__ computes is lost. A buffer that is not in the \
#   checkpoint then gets empty memory, which the model's own _init_weights is expected to fill."""
# symptoms = [{ raises = "AssertionError", match = "the loaded buffer does not hold what __init__ put there" }]
#
# [tool.repro.workarounds.refill]
# description = "Compute the buffer again in _init_weights."
# code = '''
# def _init_weights(self, module):
#     if module is self:
#         self.inv_freq.copy_(torch.tensor(FREQUENCIES))'''
# ///
"""Rotary frequencies, masks and scales are often computed in __init__ and registered with persistent=False."""

import sys
import tempfile

import torch
from transformers import PretrainedConfig, PreTrainedModel

workaround = sys.argv[1] if len(sys.argv) > 1 else None
FREQUENCIES = [1 / (position + 1) for position in range(64)]


class RotaryConfig(PretrainedConfig):
    model_type = "rotary"


class Rotary(PreTrainedModel):
    config_class = RotaryConfig

    def __init__(self, config: RotaryConfig) -> None:
        super().__init__(config)
        self.head = torch.nn.Linear(8, 2)
        self.register_buffer("inv_freq", torch.tensor(FREQUENCIES), persistent=False)
        self.post_init()

    def _init_weights(self, module: torch.nn.Module) -> None:
        if module is self and workaround == "refill":
            self.inv_freq.copy_(torch.tensor(FREQUENCIES))


# It stays alive, so that the loaded model cannot be given its memory and pass by luck.
built = Rotary(RotaryConfig())
with tempfile.TemporaryDirectory() as checkpoint:
    built.save_pretrained(checkpoint)
    loaded = Rotary.from_pretrained(checkpoint)
assert torch.equal(loaded.inv_freq, built.inv_freq), "the loaded buffer does not hold what __init__ put there"
