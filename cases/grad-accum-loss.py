# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers", "accelerate"]
#
# [tool.repro]
# title = "Trainer's loss is multiplied by the number of gradient accumulation steps"
# source = "https://github.com/huggingface/transformers/pull/35438"
# package = "transformers"
# range = ">=4.44.2"
# reported = { transformers = "4.47.0" }
# expect = "bug"
# concerns = [
#   "'gradient_accumulation'", "transformers + 'Trainer'", "trl", "sentence_transformers + 'Trainer'", "setfit",
#   "unsloth", "axolotl",
# ]
# kind = "library-bug"
# cause = """Trainer must divide each micro-batch's loss by the accumulation steps unless the model has already \
#   divided by the token count of the whole batch. It misjudges which of the two holds."""
# departures = ["One training step of a tiny Llama with random weights stands in for the reported runs."]
# symptoms = [{ raises = "AssertionError", match = 'accumulated loss is [\d.]+x the plain loss' }]
# ///
"""The same four rows should give the same training loss however they are split into micro-batches."""

import tempfile

import torch
from transformers import LlamaConfig, LlamaForCausalLM, Trainer, TrainingArguments

rows = [{"input_ids": torch.arange(i, i + 8), "labels": torch.arange(i, i + 8)} for i in range(4)]


def first_loss(micro_batches: int) -> float:
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=32, hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2
    )
    with tempfile.TemporaryDirectory() as folder:
        args = TrainingArguments(
            folder,
            max_steps=1,
            per_device_train_batch_size=4 // micro_batches,
            gradient_accumulation_steps=micro_batches,
            save_strategy="no",
            report_to=[],
            disable_tqdm=True,
        )
        return Trainer(LlamaForCausalLM(config), args, train_dataset=rows).train().training_loss


ratio = first_loss(4) / first_loss(1)
assert abs(ratio - 1) < 0.05, f"accumulated loss is {ratio:.2f}x the plain loss"
