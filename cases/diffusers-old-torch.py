# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "diffusers"]
#
# [tool.repro]
# title = "diffusers' models cannot be imported on an older torch: torch.library has no custom_op"
# source = "https://github.com/huggingface/diffusers/issues/12195"
# package = "diffusers"
# range = ">=0.32.1"
# reported = { diffusers = "0.35.0" }
# expect = "bug"
# hold = { torch = "2.3.1" }
# applies = ["torch<2.4"]
# concerns = ["diffusers", "'diffusers'"]
# kind = "library-bug"
# cause = """The attention dispatcher registers an operator with torch.library.custom_op as it is imported. torch has \
#   that function from 2.4 on, and installing diffusers does not ask for any version of torch."""
# departures = ["After the reporter's import, a tiny autoencoder also decodes one latent."]
# symptoms = [{ raises = "AttributeError", match = "module 'torch.library' has no attribute 'custom_op'" }]
#
# [tool.repro.workarounds.newer-torch]
# description = "Upgrade torch."
# hold = { torch = "2.13.0" }
# ///
"""AutoencoderKL, which nearly every image pipeline loads, should import and run on the torch that is installed."""

import torch
from diffusers import AutoencoderKL

autoencoder = AutoencoderKL(block_out_channels=(8,), norm_num_groups=4)
assert autoencoder.decode(torch.zeros(1, 4, 4, 4)).sample.shape == (1, 3, 4, 4)
