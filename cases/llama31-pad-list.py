# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers", "peft", "setuptools<80"]
#
# [tool.repro]
# title = "Llama 3.1 Instruct sequence classification fails when pad_token_id is set to the eos_token_id list"
# package = "transformers"
# range = ">=4.29.0"
# reported = { transformers = "4.43.1" }
# expect = "bug"
# concerns = [
#   "'pad_token_id' + 'eos_token_id'", "'SequenceClassification'", "'SEQ_CLS'", "'text-classification'",
#   "'RewardTrainer'",
# ]
# kind = "usage-error"
# cause = """Llama 3.1 Instruct has a list of end-of-sequence ids where the base model has one. Copying \
#   eos_token_id into pad_token_id makes that a list too, and the classification head needs a single id to find \
#   each row's last token."""
# departures = [
#   "A one-layer Llama and a fresh LoRA adapter with random weights stand in for the 8B model and its trained adapter.",
#   "The report names no version: the one given is of its time, and can load the real model's config.",
#   "The real model's rope settings are left out, so that older releases can run too.",
# ]
# symptoms = [
#   { raises = "TypeError", match = '\beq\(\) received an invalid combination of arguments - got \(Tensor, list' },
#   { raises = "TypeError", match = '\bne\(\) received an invalid combination of arguments - got \(Tensor, list' },
#   { raises = "AttributeError", match = "'bool' object has no attribute 'to'" },
#   { raises = "StrictDataclassFieldValidationError", match = "field 'pad_token_id'" },
# ]
#
# [tool.repro.workarounds.first-eos]
# description = "Use a single id for padding: config.pad_token_id = config.eos_token_id[0]."
# code = "model.config.pad_token_id = config.eos_token_id[0]"
# instead_of = "model.config.pad_token_id = config.eos_token_id"
# ///
"""The idiom `config.pad_token_id = config.eos_token_id` works for the base Llama 3.1 but not for Instruct, which has
several end-of-sequence tokens. Inference with a LoRA adapter for sequence classification then fails."""

import sys

import torch
from peft import LoraConfig, get_peft_model
from transformers import LlamaConfig, LlamaForSequenceClassification

workaround = sys.argv[1] if len(sys.argv) > 1 else None
device = "cuda" if torch.cuda.is_available() else "cpu"

torch.manual_seed(0)
config = LlamaConfig(
    vocab_size=128,
    hidden_size=32,
    intermediate_size=64,
    num_hidden_layers=1,
    num_attention_heads=2,
    eos_token_id=[101, 108, 109],
    pad_token_id=None,
    num_labels=3,
)
model = LlamaForSequenceClassification(config).to(torch.bfloat16)
model.config.pad_token_id = config.eos_token_id[0] if workaround == "first-eos" else config.eos_token_id
adapter = LoraConfig(r=4, lora_alpha=8, lora_dropout=0.0, target_modules=["q_proj", "v_proj"], task_type="SEQ_CLS")
model = get_peft_model(model, adapter)
# Some releases of peft leave a new adapter in float32, whatever the model's dtype.
model.to(device, torch.bfloat16).eval()

with torch.no_grad():
    logits = model(input_ids=torch.tensor([[1, 5, 6, 7]], device=device)).logits
assert logits.shape == (1, 3), logits.shape
