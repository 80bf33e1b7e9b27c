# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers", "setuptools<80"]
#
# [tool.repro]
# title = "generate() gives different scores with use_cache=True and use_cache=False in bfloat16"
# package = "transformers"
# range = ">=4.36.0"
# reported = { transformers = "4.46.3" }
# expect = "bug"
# concerns = [
#   "'generate'", "'pipeline'", "'use_cache'", "'past_key_values'", "trl + 'GRPO'", "trl + 'PPO'", "trl + 'RLOO'",
#   "trl + 'Online'",
# ]
# kind = "numerics"
# cause = """With the key-value cache each step computes one token, and without it the whole sequence, so the \
#   kernels add in a different order. bfloat16 rounds coarsely enough for that to show in the scores; float32 \
#   does not."""
# departures = [
#   "A two-layer Llama with random weights stands in for Llama 3.1 8B Instruct.",
#   "It generates 16 tokens after 64, on up to 20 seeds: with a small model the reporter's two tokens often agree.",
#   "The report names no version: the one given is only a release on which the drift shows.",
# ]
# symptoms = [{ raises = "AssertionError", match = "scores with and without the cache differ by" }]
#
# [tool.repro.workarounds.float32]
# description = "Load the model in float32."
# code = "model = model.to(torch.float32)"
# instead_of = "model = model.to(torch.bfloat16)"
# ///
"""The KV cache should be only an optimisation, yet in bfloat16 model.generate gives different outputs (scores, logits
and in the end tokens) with use_cache=True than with use_cache=False, from the second token on. The results agree in
float32, which is the control. The size of the drift depends on torch, the hardware and the seed."""

import copy
import sys

import torch
from transformers import LlamaConfig, LlamaForCausalLM

TOLERANCE = 1e-3
workaround = sys.argv[1] if len(sys.argv) > 1 else None
device = "cuda" if torch.cuda.is_available() else "cpu"


def drift(model: torch.nn.Module, prompt: torch.Tensor) -> float:
    """The largest difference in scores, over the steps at which both runs have seen the same tokens."""
    cached, uncached = (
        model.generate(
            input_ids=prompt,
            attention_mask=torch.ones_like(prompt),
            max_new_tokens=16,
            do_sample=False,
            pad_token_id=0,
            use_cache=use_cache,
            output_scores=True,
            return_dict_in_generate=True,
        )
        for use_cache in (True, False)
    )
    gaps = []
    for step, scores in enumerate(cached.scores):
        gaps.append((scores.float() - uncached.scores[step].float()).abs().max())
        position = prompt.shape[1] + step
        if cached.sequences[0, position] != uncached.sequences[0, position]:
            break
    return torch.stack(gaps).max().item()


if not getattr(LlamaForCausalLM, "_supports_sdpa", False):
    print("This release has no sdpa attention for Llama, and eager attention does not drift on every CPU.")
    sys.exit(125)

config = LlamaConfig(
    vocab_size=256,
    hidden_size=512,
    intermediate_size=512,
    num_hidden_layers=2,
    num_attention_heads=8,
    eos_token_id=None,
    attn_implementation="sdpa",
)
model = LlamaForCausalLM(config).to(device).eval()

for seed in range(3 if workaround == "float32" else 20):
    # The script draws the weights, so that they do not depend on how a release initialises them.
    generator = torch.Generator().manual_seed(seed)
    for _, parameter in sorted(model.named_parameters()):
        if parameter.ndim > 1:
            parameter.data.copy_((torch.rand(parameter.shape, generator=generator) - 0.5) / 4)
    prompt = torch.randint(3, config.vocab_size, (1, 64), generator=generator).to(device)

    gap = drift(model, prompt)
    print(f"seed {seed}: float32 drift {gap:.3g}")
    if not gap < TOLERANCE:
        print("Control failed: the cache changes the scores even in float32, so this is not rounding.")
        sys.exit(125)
    if workaround != "float32":
        gap = drift(copy.deepcopy(model).to(torch.bfloat16), prompt)
        print(f"seed {seed}: bfloat16 drift {gap:.3g}")
        assert gap <= TOLERANCE, f"bfloat16 scores with and without the cache differ by {gap:.3g}"
