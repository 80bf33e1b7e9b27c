# /// script
# requires-python = ">=3.10"
# dependencies = ["torch", "transformers"]
#
# [tool.repro-workload]
# title = "Load a model into a pipeline and generate"
# packages = ["torch", "transformers"]
# since = 2024-01-01
# concerns = ["transformers"]
# ///
"""A text-generation pipeline loads a tiny Llama from a folder, and continues a prompt with the likeliest tokens."""

import atexit
import gc
import json
from pathlib import Path

# Collecting garbage would take a third of the time of this script, which is run hundreds of times.
gc.disable()
atexit.register(gc.freeze)

import torch
from transformers import LlamaConfig, LlamaForCausalLM, pipeline

torch.manual_seed(0)
sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
config = LlamaConfig(vocab_size=16, max_position_embeddings=64, pad_token_id=0, **sizes)
LlamaForCausalLM(config).save_pretrained("./base")
# Written as files, since the classes that build a tokenizer have changed more than its format.
words = ["<pad>", "<s>", "</s>", "<unk>", *"abcdefghijkl"]
vocabulary = {"type": "WordLevel", "vocab": {word: index for index, word in enumerate(words)}, "unk_token": "<unk>"}
backend = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": vocabulary}
settings = {"tokenizer_class": "PreTrainedTokenizerFast", "model_input_names": ["input_ids", "attention_mask"]}
settings |= {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "model_max_length": 32}
Path("base", "tokenizer.json").write_text(json.dumps(backend))
Path("base", "tokenizer_config.json").write_text(json.dumps(settings))

generator = pipeline("text-generation", model="./base")
[answer] = generator("a b c", max_new_tokens=4, do_sample=False, return_tensors=True)
ids = torch.tensor([answer["generated_token_ids"]], device=generator.model.device)
assert ids[0, :3].tolist() == [4, 5, 6] and ids.shape[1] > 3, "the pipeline did not continue the prompt"
greedy = generator.model(input_ids=ids[:, :-1]).logits.argmax(-1)
assert torch.equal(ids[:, 3:], greedy[:, 2:]), "the pipeline did not choose the likeliest tokens"
