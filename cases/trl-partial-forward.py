# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "trl"]
#
# [tool.repro]
# title = "SFTTrainer refuses a model that device_map has dispatched: 'functools.partial' has no attribute '__func__'"
# source = "https://github.com/huggingface/trl/issues/6483"
# package = "trl"
# range = ">=0.13.0"
# reported = { trl = "1.9.0" }
# expect = "bug"
# concerns = ["'SFTTrainer'", "'SFTConfig'", "trl + 'sft'"]
# kind = "library-bug"
# cause = """The default loss, chunked_nll, replaces the model's forward and takes the old one for a bound method. \
#   accelerate's hooks, which a device_map over several devices adds, have made it a functools.partial."""
# departures = [
#   "A tiny Llama gets the hooks from dispatch_model, where the reporter loads Qwen3.5 with device_map='auto'.",
#   "The release given is the newest of the report's day.",
# ]
# symptoms = [{ raises = "AttributeError", match = "'functools.partial' object has no attribute '__func__'" }]
#
# [tool.repro.workarounds.plain-loss]
# description = "Use the loss that was the default before. It is the same loss, but needs more memory."
# code = 'args = SFTConfig(folder, loss_type="nll", **options)'
# instead_of = "args = SFTConfig(folder, **options)"
# ///
"""A model that carries accelerate's device hooks should be accepted for fine-tuning."""

import sys
import tempfile

from accelerate import dispatch_model
from datasets import Dataset
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast
from trl import SFTConfig, SFTTrainer

backend = Tokenizer(models.WordLevel({"?": 0, "<end>": 1, "word": 2}, unk_token="?"))
backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<end>", pad_token="?")
config = LlamaConfig(vocab_size=32, hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2)
model = dispatch_model(LlamaForCausalLM(config), {"": "cpu"}, force_hooks=True)
rows = Dataset.from_list([{"text": "word word word"}])
options = {"use_cpu": True, "bf16": False, "report_to": []}

with tempfile.TemporaryDirectory() as folder:
    if sys.argv[1:] == ["plain-loss"]:
        args = SFTConfig(folder, loss_type="nll", **options)
    else:
        args = SFTConfig(folder, **options)
    trainer = SFTTrainer(model, args=args, train_dataset=rows, processing_class=tokenizer)
    assert next(iter(trainer.get_train_dataloader()))["input_ids"][0, :3].tolist() == [2, 2, 2]
