# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers"]
#
# [tool.repro]
# title = "from_pretrained refuses a pytorch_model.bin checkpoint on a torch before 2.6"
# source = "https://github.com/huggingface/transformers/issues/38464"
# package = "transformers"
# range = ">=4.37.2"
# reported = { transformers = "4.52.4" }
# expect = "bug"
# hold = { torch = "2.5.1" }
# applies = ["torch<2.6"]
# related = ["torch-load-weights-only"]
# concerns = [
#   "transformers + 'from_pretrained'", "transformers.pipeline", "'resume_from_checkpoint'", "'load_best_model_at_end'",
#   "sentence_transformers", "diffusers + 'from_pretrained'", "setfit",
# ]
# kind = "breaking-change"
# cause = """Before torch 2.6, a crafted file can run code in torch.load even with weights_only=True (CVE-2025-32434), \
#   so transformers will not read pickled weights there. Checkpoints in safetensors still load."""
# departures = [
#   "A tiny BERT is loaded directly, where the reporter loads a model through sentence-transformers.",
#   "The reporter installed from the repository: the release given is the next one.",
# ]
# symptoms = [{ raises = "ValueError", match = 'we now require users to upgrade torch to at least v2\.6' }]
#
# [tool.repro.workarounds.newer-torch]
# description = "Upgrade torch, which also closes the hole that an older transformers would leave open."
# hold = { torch = "2.13.0" }
# ///
"""A checkpoint that has only pytorch_model.bin, as many older models on the Hub do, should load."""

import sys
import tempfile

import torch
from transformers import is_torch_available

if not is_torch_available():
    print("this transformers does not support this torch at all")
    sys.exit(125)

from transformers import BertConfig, BertModel

config = BertConfig(vocab_size=32, hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2)
saved = BertModel(config)
with tempfile.TemporaryDirectory() as checkpoint:
    config.save_pretrained(checkpoint)
    torch.save(saved.state_dict(), f"{checkpoint}/pytorch_model.bin")
    assert torch.equal(BertModel.from_pretrained(checkpoint).pooler.dense.weight, saved.pooler.dense.weight)
