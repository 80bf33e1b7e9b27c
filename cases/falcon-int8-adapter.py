# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers", "peft", "accelerate", "bitsandbytes", "setuptools"]
#
# [tool.repro]
# title = "An adapter on a Falcon loaded in 8 bit multiplies by the raw int8 weights"
# source = "https://github.com/Lightning-AI/litgpt/issues/223"
# package = "peft"
# range = ">=0.11.0"
# reported = { peft = "0.13.0" }
# expect = "bug"
# hold = { torch = "2.5.1", bitsandbytes = "0.48.2", transformers = "4.57.6", accelerate = "1.10.1" }
# concerns = [
#   "'BOFT'", "peft + '8bit'", "peft + 'int8'", "peft + 'BitsAndBytes'", "peft + 'quantization_config'",
#   "peft + 'falcon'",
# ]
# kind = "library-bug"
# cause = """The BOFT adapter reads the weight of the layer it wraps and does the matrix product itself. In a \
#   bitsandbytes 8-bit (llm.int8) layer that weight holds quantised integers, which are never dequantised."""
# departures = [
#   "The report is about litgpt's adapter_v2, before any release of it. This is the same fault in peft's BOFT.",
#   "The report names no peft version: the one given is only a release on which the fault shows.",
#   "A one-layer Falcon and an adapter with random weights stand in for the fine-tuned falcon-7b.",
#   "One forward pass stands in for generation, and bitsandbytes is a release that has CPU kernels.",
# ]
# related = ["falcon-int8-adapter-litgpt"]
#
# [[tool.repro.symptoms]]
# raises = "RuntimeError"
# match = 'expected m(at)?1 and m(at)?2 to have the same dtype.*(signed char|\bChar\b)'
#
# [[tool.repro.symptoms]]
# raises = "RuntimeError"
# match = '(must have the same dtype|expected scalar type|not implemented for).*(signed char|\bChar\b)'
#
# [[tool.repro.symptoms]]
# raises = "AssertionError"
# match = "the adapter on int8 weights is far from the unquantised model"
#
# [tool.repro.workarounds.skip-modules]
# description = "Keep the adapted layers out of quantisation with llm_int8_skip_modules."
# code = 'BitsAndBytesConfig(load_in_8bit=True, llm_int8_skip_modules=["lm_head", "query_key_value"])'
# instead_of = "BitsAndBytesConfig(load_in_8bit=True)"
#
# [tool.repro.workarounds.merge-first]
# description = "Merge the adapter into the unquantised model in float32, save that, and load the result in 8 bit."
# code = '''
# adapted.float().merge_and_unload().to(torch.bfloat16).save_pretrained(merged)
# int8 = BitsAndBytesConfig(load_in_8bit=True)
# model = FalconForCausalLM.from_pretrained(
#     merged, torch_dtype=torch.bfloat16, device_map=device, quantization_config=int8
# )'''
# ///
"""Inference with an adapter on a Falcon quantised to 8 bit fails with a dtype mismatch between bfloat16 and signed
char. Not crashing is no pass: the weights must be int8, and the logits near those of the unquantised model with the
same adapter."""

import sys
import tempfile
from typing import NoReturn

import peft
import torch
from transformers import BitsAndBytesConfig, FalconConfig, FalconForCausalLM

TOLERANCE = 0.1  # Relative error of the logits. Quantisation costs far less; dropping the adapter far more.
workaround = sys.argv[1] if len(sys.argv) > 1 else None
device = "cuda" if torch.cuda.is_available() else "cpu"


def cannot_tell(reason: str) -> NoReturn:
    print(reason)
    sys.exit(125)


def load(checkpoint: str, *, int8: bool) -> torch.nn.Module:
    skipped = ["lm_head", "query_key_value"] if workaround == "skip-modules" else None
    quantisation = BitsAndBytesConfig(load_in_8bit=True, llm_int8_skip_modules=skipped) if int8 else None
    return FalconForCausalLM.from_pretrained(
        checkpoint, torch_dtype=torch.bfloat16, device_map=device, quantization_config=quantisation
    )


def adapt(model: torch.nn.Module) -> torch.nn.Module:
    """Attach the adapter. Its weights are the same on every call, and far from the identity."""
    model = peft.get_peft_model(model, peft.BOFTConfig(boft_block_size=4, target_modules=["query_key_value"]))
    generator = torch.Generator().manual_seed(1)
    for name, parameter in model.named_parameters():
        if "boft_R" in name:
            parameter.data.copy_(torch.rand(parameter.shape, generator=generator) - 0.5)
    return model


@torch.no_grad()
def logits(model: torch.nn.Module) -> torch.Tensor:
    return model.eval()(input_ids=torch.arange(3, 19, device=device)[None]).logits.float()


def distance(actual: torch.Tensor, expected: torch.Tensor) -> float:
    return ((actual - expected).norm() / expected.norm()).item()


if not hasattr(peft, "BOFTConfig"):
    cannot_tell("This release of peft has no BOFT.")
# BOFT tries to compile an optional CUDA kernel. Make it take its plain torch path at once.
peft.tuners.boft.layer.get_fbd_cuda = lambda: None

torch.manual_seed(0)
config = FalconConfig(vocab_size=128, hidden_size=64, num_hidden_layers=1, num_attention_heads=4, initializer_range=0.1)
with tempfile.TemporaryDirectory() as base, tempfile.TemporaryDirectory() as merged:
    FalconForCausalLM(config).save_pretrained(base)
    try:
        control = load(base, int8=False)
        plain = logits(control)
        control = adapt(control)
        expected = logits(control)
        model = load(base, int8=True)
        noise = distance(logits(model), plain)
    except (ImportError, RuntimeError, TypeError, ValueError) as error:
        cannot_tell(f"Control failed: the adapter or int8 does not run even alone: {error!r}")
    effect = distance(plain, expected)
    print(f"relative change in logits: int8 alone {noise:.4f}, adapter alone {effect:.4f}")
    if not noise < TOLERANCE < effect / 2:
        cannot_tell("Control failed: int8 alone must change the logits little, and the adapter alone much.")
    if workaround == "merge-first":
        control.float().merge_and_unload().to(torch.bfloat16).save_pretrained(merged)
        model = load(merged, int8=True)

block = model.transformer.h[0]
quantised = block.mlp.dense_h_to_4h if workaround == "skip-modules" else block.self_attention.query_key_value
if quantised.weight.dtype != torch.int8:
    cannot_tell("Control failed: the 8-bit load left the weights unquantised.")

gap = distance(logits(model if workaround == "merge-first" else adapt(model)), expected)
print(f"relative error of the adapter on int8 weights: {gap:.4f}")
assert gap < TOLERANCE, f"the adapter on int8 weights is far from the unquantised model: relative error {gap:.3g}"
