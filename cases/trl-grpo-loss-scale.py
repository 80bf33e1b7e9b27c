# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers", "trl", "datasets", "tokenizers"]
#
# [tool.repro]
# title = "GRPO's default loss is scaled wrongly when steps_per_generation differs from gradient_accumulation_steps"
# source = "https://github.com/huggingface/trl/pull/6024"
# package = "trl"
# range = ">=0.22.0"
# reported = { trl = "1.6.0" }
# expect = "bug"
# concerns = ["'steps_per_generation'", "'generation_batch_size'", "'GRPOConfig'", "'GRPOTrainer'"]
# kind = "library-bug"
# cause = """The dapo loss is divided by the tokens of all that was generated at once, and not by those of one \
#   optimizer step. Gradients are thus multiplied by gradient_accumulation_steps / steps_per_generation."""
# departures = [
#   "A tiny Llama stands in for Qwen2, and the script compares gradients where the report sums losses.",
#   "The link is the fix, and the release given is of its time.",
# ]
# symptoms = [{ raises = "AssertionError", match = 'the gradient is 0\.25 times' }]
#
# [tool.repro.workarounds.same-steps]
# description = "Leave steps_per_generation and generation_batch_size unset, so that each step generates its own batch."
# code = "GRPOConfig(...)"
# instead_of = "GRPOConfig(..., steps_per_generation=4)"
# ///
"""When all completions have one length, the dapo loss and the grpo loss are the same mean, and so should have the same
gradient."""

import sys
import tempfile

import torch
from datasets import Dataset
from tokenizers import Tokenizer, models
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast
from trl import GRPOConfig, GRPOTrainer

options = {} if sys.argv[1:] == ["same-steps"] else {"steps_per_generation": 4}
backend = Tokenizer(models.WordLevel({f"w{index}": index for index in range(32)}, unk_token="w0"))
tokenizer = PreTrainedTokenizerFast(
    tokenizer_object=backend, pad_token="w0", eos_token="w31", model_input_names=["input_ids", "attention_mask"]
)


def reward(completions: list, **_: object) -> list:
    return [float(index) for index in range(len(completions))]


def gradient_norm(loss_type: str) -> float:
    torch.manual_seed(0)
    # The model has no end token of its own, and lacks the tokenizer's, so no completion ends early.
    config = LlamaConfig(
        vocab_size=31,
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        eos_token_id=None,
    )
    with tempfile.TemporaryDirectory() as folder:
        args = GRPOConfig(
            folder,
            loss_type=loss_type,
            per_device_train_batch_size=4,
            num_generations=4,
            max_completion_length=4,
            max_steps=1,
            logging_steps=1,
            save_strategy="no",
            gradient_checkpointing=False,
            use_cpu=True,
            bf16=False,
            report_to=[],
            **options,
        )
        prompts = Dataset.from_dict({"prompt": ["w5"] * 4})
        trainer = GRPOTrainer(LlamaForCausalLM(config), reward, args, prompts, processing_class=tokenizer)
        trainer.train()
    logged = trainer.state.log_history[0]
    if logged["completions/min_length"] != 4:
        sys.exit(125)  # with unequal lengths, the two losses rightly differ
    return logged["grad_norm"]


ratio = gradient_norm("dapo") / gradient_norm("grpo")
assert abs(ratio - 1) < 1e-3, f"the gradient is {ratio:.2f} times what it should be"
