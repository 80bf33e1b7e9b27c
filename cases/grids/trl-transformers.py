# /// script
# requires-python = ">=3.10"
# dependencies = ["torch", "transformers[torch]", "trl", "datasets", "rich"]
#
# [tool.repro-workload]
# title = "Take SFT and DPO steps"
# packages = ["trl", "transformers"]
# since = 2024-01-01
# concerns = ["trl"]
# ///
"""SFTTrainer and DPOTrainer each train a tiny Llama for two steps, and it then prefers what it was shown."""

import atexit
import gc
import inspect
import json
from pathlib import Path

# Collecting garbage would take a third of the time of this script, which is run hundreds of times.
gc.disable()
atexit.register(gc.freeze)

import torch
import trl
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig, LlamaForCausalLM, TrainingArguments
from trl import DPOTrainer, SFTTrainer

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
tokenizer = AutoTokenizer.from_pretrained("./base")


def accepted(function: type, options: dict) -> dict:
    return {name: value for name, value in options.items() if name in inspect.signature(function).parameters}


def trained(trainer: type, config_name: str, row: dict, options: dict, **models: torch.nn.Module) -> torch.nn.Module:
    """Each option goes to the config or, in releases whose config lacks it, to the trainer."""
    config = getattr(trl, config_name) if hasattr(trl, config_name) else TrainingArguments
    configured = accepted(config, options)
    rest = accepted(trainer, {name: value for name, value in options.items() if name not in configured})
    rest |= accepted(trainer, {"processing_class": tokenizer}) or {"tokenizer": tokenizer}
    common = {"max_steps": 2, "learning_rate": 0.01, "per_device_train_batch_size": 2, "report_to": "none"}
    common |= {"use_cpu": not torch.cuda.is_available(), "bf16": False, "save_strategy": "no"}
    model = AutoModelForCausalLM.from_pretrained("./base")
    arguments = config("out", **common, **configured)
    trainer(model=model, args=arguments, train_dataset=Dataset.from_list([row] * 4), **models, **rest).train()
    return model.cpu().eval()


def loss(model: torch.nn.Module, text: str) -> float:
    ids = torch.tensor([[words.index(word) for word in text.split()]])
    return torch.nn.functional.cross_entropy(model(input_ids=ids).logits[0, :-1], ids[0, 1:]).item()


base = AutoModelForCausalLM.from_pretrained("./base")
options = {"dataset_text_field": "text", "max_seq_length": 16}
tuned = trained(SFTTrainer, "SFTConfig", {"text": "a b c d"}, options)
assert loss(tuned, "a b c d") < loss(base, "a b c d"), "SFT did not lower the loss"

margin = loss(base, "a b e f") - loss(base, "a b c d")
options = {"max_length": 16, "max_prompt_length": 8, "remove_unused_columns": False}
row = {"prompt": "a b", "chosen": " c d", "rejected": " e f"}
aligned = trained(DPOTrainer, "DPOConfig", row, options, ref_model=base)
assert loss(aligned, "a b e f") - loss(aligned, "a b c d") > margin, "DPO did not favour the chosen answer"
