# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers", "trl", "datasets", "tokenizers"]
#
# [tool.repro]
# title = "SFTTrainer trains on the prompt of a conversational prompt-completion dataset"
# source = "https://github.com/huggingface/trl/pull/4880"
# package = "trl"
# range = ">=0.17.0"
# reported = { trl = "0.27.0" }
# expect = "bug"
# hold = { transformers = "5.0.0" }
# applies = ["transformers>=5"]
# concerns = ["'SFTTrainer'", "'SFTConfig'"]
# kind = "library-bug"
# cause = """trl masks as many tokens as len() of what apply_chat_template returns for the prompt. transformers \
#   now returns a dict, so that is the number of its keys."""
# departures = [
#   "A tiny model and vocabulary stand in for Qwen3, and the labels are inspected without training.",
#   "The report names no release: the one given is of its time.",
# ]
# symptoms = [{ raises = "AssertionError", match = "the loss covers prompt tokens" }]
#
# [tool.repro.workarounds.old-transformers]
# description = "Downgrade transformers to 4.57.6."
# hold = { transformers = "4.57.6" }
# ///
"""With a prompt-completion dataset, only the completion's tokens should have labels."""

import tempfile

from datasets import Dataset
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast
from trl import SFTConfig, SFTTrainer

WORDS = ["?", "<end>", "ask", "answer"]
backend = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, unk_token="?"))
backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
template = "{% for message in messages %}{{ message.content }} {% endfor %}"
tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<end>", pad_token="?", chat_template=template)
model = LlamaForCausalLM(
    LlamaConfig(vocab_size=32, hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2)
)
row = {"prompt": [{"role": "user", "content": "ask " * 8}], "completion": [{"role": "assistant", "content": "answer"}]}

with tempfile.TemporaryDirectory() as folder:
    args = SFTConfig(folder, use_cpu=True, bf16=False, report_to=[])
    trainer = SFTTrainer(model, args, train_dataset=Dataset.from_list([row]), processing_class=tokenizer)
    labels = next(iter(trainer.get_train_dataloader()))["labels"][0].tolist()
assert WORDS.index("ask") not in labels, f"the loss covers prompt tokens: labels are {labels}"
