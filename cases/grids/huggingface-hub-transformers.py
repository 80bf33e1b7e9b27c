# /// script
# requires-python = ">=3.10"
# dependencies = ["torch", "transformers", "huggingface-hub"]
#
# [tool.repro-workload]
# title = "Save a model in shards, and load it by name from the Hub's cache"
# packages = ["huggingface-hub", "transformers"]
# since = 2024-01-01
# concerns = ["transformers"]
# ///
"""A tiny Llama and its tokenizer are laid out as the Hub's cache holds them, and are loaded from there by name.

Nothing is downloaded, so this says nothing of how the two packages talk to the Hub itself.
"""

import atexit
import gc
import json
from pathlib import Path

# Collecting garbage would take a third of the time of this script, which is run hundreds of times.
gc.disable()
atexit.register(gc.freeze)

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig, LlamaForCausalLM

COMMIT = "0123456789" * 4
repository = Path("cache/models--team--tiny")
snapshot = repository / "snapshots" / COMMIT
(repository / "refs").mkdir(parents=True)
(repository / "refs/main").write_text(COMMIT)

torch.manual_seed(0)
sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
config = LlamaConfig(vocab_size=16, max_position_embeddings=64, pad_token_id=0, **sizes)
saved = LlamaForCausalLM(config).eval()
saved.save_pretrained(snapshot, max_shard_size="4KB")
# Written as files, since the classes that build a tokenizer have changed more than its format.
words = ["<pad>", "<s>", "</s>", "<unk>", *"abcdefghijkl"]
vocabulary = {"type": "WordLevel", "vocab": {word: index for index, word in enumerate(words)}, "unk_token": "<unk>"}
backend = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": vocabulary}
settings = {"tokenizer_class": "PreTrainedTokenizerFast", "model_input_names": ["input_ids", "attention_mask"]}
settings |= {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "model_max_length": 32}
Path(snapshot, "tokenizer.json").write_text(json.dumps(backend))
Path(snapshot, "tokenizer_config.json").write_text(json.dumps(settings))

cached = {"cache_dir": "cache", "local_files_only": True}
ids = AutoTokenizer.from_pretrained("team/tiny", **cached)("a b c", return_tensors="pt")["input_ids"]
assert ids.tolist() == [[4, 5, 6]], "the tokenizer is not the one that was saved"
model = AutoModelForCausalLM.from_pretrained("team/tiny", **cached)
assert torch.allclose(model(ids).logits, saved(ids).logits, atol=1e-6), "the model is not the one that was saved"
