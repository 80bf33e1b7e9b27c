# /// script
# requires-python = ">=3.10"
# dependencies = ["torch", "transformers[torch]", "peft"]
#
# [tool.repro-workload]
# title = "Train a LoRA step, save, reload and generate"
# packages = ["peft", "transformers"]
# since = 2024-01-01
# concerns = ["peft"]
# ///
"""A LoRA adapter on a tiny Llama learns from one step, and gives the same scores and text after it is reloaded."""

import atexit
import gc

# Collecting garbage would take a third of the time of this script, which is run hundreds of times.
gc.disable()
atexit.register(gc.freeze)

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM, LlamaConfig, LlamaForCausalLM

torch.manual_seed(0)
sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
config = LlamaConfig(vocab_size=16, max_position_embeddings=64, pad_token_id=0, **sizes)
LlamaForCausalLM(config).save_pretrained("./base")
ids = torch.tensor([[1, 5, 6, 7, 8, 9]])
batch = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}

lora = LoraConfig(task_type="CAUSAL_LM", r=4, target_modules=["q_proj", "v_proj"])
model = get_peft_model(AutoModelForCausalLM.from_pretrained("./base"), lora)
loss = model(**batch, labels=ids).loss
loss.backward()
with torch.no_grad():
    for weight in model.parameters():
        if weight.requires_grad:
            weight -= 0.01 * weight.grad.sign()
model.eval()
assert model(**batch, labels=ids).loss < loss, "the step did not lower the loss"

model.save_pretrained("adapter")
reloaded = PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained("./base"), "adapter").eval()
assert torch.allclose(reloaded(**batch).logits, model(**batch).logits, atol=1e-6), "the reloaded adapter differs"

text = reloaded.generate(**batch, max_new_tokens=4, do_sample=False)
greedy = model(input_ids=text[:, :-1]).logits.argmax(-1)[:, 5:]
assert text.shape[1] > 6 and torch.equal(text[:, 6:], greedy), "generate did not choose the likeliest tokens"
