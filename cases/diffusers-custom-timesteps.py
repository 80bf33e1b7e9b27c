# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "diffusers"]
#
# [tool.repro]
# title = "FlowMatchEulerDiscreteScheduler silently replaces the timesteps that it is given"
# source = "https://github.com/huggingface/diffusers/issues/14461"
# package = "diffusers"
# range = ">=0.33.0"
# reported = { diffusers = "0.40.0" }
# expect = "bug"
# concerns = [
#   "'FlowMatchEulerDiscreteScheduler'", "'set_timesteps'", "'retrieve_timesteps'", "diffusers + 'timesteps'",
#   "'CogView4'", "'GlmImage'", "'glm-image'", "'DiffusionPipeline'", "'AutoPipeline'",
# ]
# kind = "library-bug"
# cause = """set_timesteps computes the timesteps again from the shifted sigmas, even when the caller passed both. \
#   CogView4 and GLM-Image pass unshifted timesteps on purpose, so their model is told the wrong noise level."""
# departures = [
#   "The scheduler is called alone, with four steps and a fixed shift. No image is generated.",
#   "The report was made before the change was released: the release given is the first after it.",
# ]
# symptoms = [{ raises = "AssertionError", match = "the scheduler replaced the timesteps" }]
#
# [tool.repro.workarounds.assign-timesteps]
# description = "After set_timesteps, put your own timesteps back on the scheduler."
# code = "scheduler.timesteps = torch.tensor(timesteps, device=scheduler.timesteps.device)"
# ///
"""Timesteps that are passed together with sigmas should be used as they are, while the sigmas are shifted."""

import sys

import torch
from diffusers import FlowMatchEulerDiscreteScheduler

timesteps = [1000.0, 750.0, 500.0, 250.0]
scheduler = FlowMatchEulerDiscreteScheduler(shift=3.0)
scheduler.set_timesteps(timesteps=timesteps, sigmas=[step / 1000 for step in timesteps])
if sys.argv[1:] == ["assign-timesteps"]:
    scheduler.timesteps = torch.tensor(timesteps, device=scheduler.timesteps.device)

used = scheduler.timesteps.tolist()
assert used == timesteps, f"the scheduler replaced the timesteps {timesteps} with {used}"
sample = torch.zeros(1, 2)
for step in scheduler.timesteps:
    sample = scheduler.step(torch.ones(1, 2), step, sample).prev_sample
assert torch.allclose(sample, -torch.ones(1, 2)), "the steps do not lead from all noise to none"
