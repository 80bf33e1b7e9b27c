# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "accelerate"]
#
# [tool.repro]
# title = "A run resumed in the middle of a later epoch gets the first epoch's order, and repeats or misses examples"
# source = "https://github.com/huggingface/accelerate/pull/4071"
# package = "accelerate"
# range = ">=1.2.1"
# reported = { accelerate = "1.13.0" }
# expect = "bug"
# concerns = ["'skip_first_batches'", "'resume_from_checkpoint'", "accelerate + 'load_state'", "'resume'"]
# kind = "library-bug"
# cause = """skip_first_batches builds a new loader whose own count of epochs starts at 0. As soon as it is iterated, \
#   it sets the sampler back to that epoch, which undoes the set_epoch that was called on the original."""
# departures = [
#   "The order of the examples is compared, where the reporter compares losses. No checkpoint is written.",
#   "It runs in one process, with the seedable sampler, which Trainer also uses.",
#   "The report is a fix: the release given is the newest of its day.",
# ]
# symptoms = [{ raises = "AssertionError", match = "the resumed epoch is in another order" }]
#
# [tool.repro.workarounds.set-epoch-after]
# description = "Set the epoch on the loader that skip_first_batches returns."
# code = """
# resumed = accelerator.skip_first_batches(loader, steps_done)
# resumed.set_epoch(epoch)"""
# instead_of = "resumed = accelerator.skip_first_batches(loader, steps_done)"
# ///
"""After skipping the batches that were done, the rest of an epoch should be what an unbroken run would have seen."""

import sys

from accelerate import Accelerator, DataLoaderConfiguration
from accelerate.utils import set_seed
from torch.utils.data import DataLoader

accelerator = Accelerator(cpu=True, dataloader_config=DataLoaderConfiguration(use_seedable_sampler=True))
epoch, steps_done = 1, 2


def loader_at_epoch() -> DataLoader:
    set_seed(0)
    loader = accelerator.prepare(DataLoader(range(16), batch_size=2, shuffle=True))
    loader.set_epoch(epoch)
    return loader


unbroken = [batch.tolist() for batch in loader_at_epoch()]
if unbroken != [batch.tolist() for batch in loader_at_epoch()]:
    print("two unbroken runs differ")
    sys.exit(125)

loader = loader_at_epoch()
resumed = accelerator.skip_first_batches(loader, steps_done)
if sys.argv[1:] == ["set-epoch-after"]:
    resumed.set_epoch(epoch)
rest = [batch.tolist() for batch in resumed]
assert rest == unbroken[steps_done:], f"the resumed epoch is in another order: {rest}, not {unbroken[steps_done:]}"
