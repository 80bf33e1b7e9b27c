# /// script
# requires-python = ">=3.10"
# dependencies = ["torch", "transformers", "accelerate"]
#
# [tool.repro-workload]
# title = "Train with Trainer, save a checkpoint and evaluate"
# packages = ["accelerate", "transformers"]
# since = 2024-01-01
# concerns = ["'Trainer'", "'TrainingArguments'"]
# ///
"""Trainer lowers a tiny Llama's loss in two accumulated steps, and its checkpoint holds the trained weights."""

import atexit
import gc

# Collecting garbage would take a third of the time of this script, which is run hundreds of times.
gc.disable()
atexit.register(gc.freeze)

import torch
from transformers import AutoModelForCausalLM, LlamaConfig, LlamaForCausalLM, Trainer, TrainingArguments

torch.manual_seed(0)
sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
config = LlamaConfig(vocab_size=16, max_position_embeddings=64, pad_token_id=0, **sizes)
LlamaForCausalLM(config).save_pretrained("./base")
ids = torch.tensor([1, 5, 6, 7, 8, 9])
rows = [{"input_ids": ids, "labels": ids}] * 8

model = AutoModelForCausalLM.from_pretrained("./base")
before = model(input_ids=ids[None], labels=ids[None]).loss.item()
arguments = TrainingArguments(
    "out",
    max_steps=2,
    save_steps=2,
    learning_rate=0.01,
    per_device_train_batch_size=2,
    gradient_accumulation_steps=2,
    report_to="none",
)
trainer = Trainer(model=model, args=arguments, train_dataset=rows, eval_dataset=rows)
trainer.train()
assert 0 < trainer.evaluate()["eval_loss"] < 10, "evaluation gives no plausible loss"
after = model.cpu()(input_ids=ids[None], labels=ids[None]).loss.item()
assert after < before, "training did not lower the loss"

saved = AutoModelForCausalLM.from_pretrained("out/checkpoint-2")
assert abs(saved(input_ids=ids[None], labels=ids[None]).loss.item() - after) < 1e-4, "the checkpoint has another loss"
