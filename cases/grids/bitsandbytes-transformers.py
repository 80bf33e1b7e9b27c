# /// script
# requires-python = ">=3.10"
# dependencies = ["torch", "transformers", "bitsandbytes", "accelerate"]
#
# [tool.repro-workload]
# title = "Load a model in int8 and in 4 bit"
# packages = ["bitsandbytes", "transformers"]
# since = 2024-01-01
# concerns = ["bitsandbytes", "'BitsAndBytesConfig'", "'load_in_'", "'bnb'"]
# ///
"""A tiny Llama is loaded in int8 and in 4 bit: its weights are quantised, and its scores stay near the original's.

On a CPU it cannot tell for the releases of either package that quantise only on a GPU.
"""

import atexit
import gc
import importlib.metadata
import re
import sys

# Collecting garbage would take a third of the time of this script, which is run hundreds of times.
gc.disable()
atexit.register(gc.freeze)

import torch
from packaging.version import Version

# Before 0.48, what bitsandbytes does on a CPU is missing or unfinished, and says nothing of what it does on a GPU.
FIRST_WITH_CPU = {"bitsandbytes": "0.48", "transformers": "4.45"}
early = [name for name, first in FIRST_WITH_CPU.items() if Version(importlib.metadata.version(name)) < Version(first)]
device = "cuda:0" if torch.cuda.is_available() else "cpu"
if device == "cpu" and early:
    print(f"this {early[0]} needs a GPU to quantise")
    sys.exit(125)

from transformers import AutoModelForCausalLM, BitsAndBytesConfig, LlamaConfig, LlamaForCausalLM

torch.manual_seed(0)
sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 1, "num_attention_heads": 2}
config = LlamaConfig(vocab_size=16, max_position_embeddings=64, pad_token_id=0, **sizes)
LlamaForCausalLM(config).save_pretrained("./base")
ids = torch.tensor([[1, 5, 6, 7, 8, 9]])
expected = AutoModelForCausalLM.from_pretrained("./base")(input_ids=ids).logits.flatten()

int8 = BitsAndBytesConfig(load_in_8bit=True)
nf4 = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4")
for name, settings, stored_as in (("int8", int8, torch.int8), ("4 bit", nf4, torch.uint8)):
    try:
        model = AutoModelForCausalLM.from_pretrained("./base", quantization_config=settings, device_map={"": device})
    except (ImportError, RuntimeError) as error:
        if device == "cpu" and re.search("GPU|CUDA|IPEX|available devices", str(error)):
            print("this transformers needs a GPU to quantise")
            sys.exit(125)
        raise
    assert model.model.layers[0].mlp.up_proj.weight.dtype == stored_as, f"{name} left the weights unquantised"
    with torch.no_grad():
        scores = model(input_ids=ids.to(device)).logits.flatten().float().cpu()
    assert torch.cosine_similarity(scores, expected, dim=0) > 0.95, f"{name} gives unrelated scores"
