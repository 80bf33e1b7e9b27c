# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "bitsandbytes", "lightning", "tokenizers", "requests", "tqdm", "numpy", "setuptools"]
#
# [tool.repro]
# title = "Early litgpt: an adapter on a Falcon loaded in 8 bit multiplies by the raw int8 weights"
# source = "https://github.com/Lightning-AI/litgpt/issues/223"
# package = "litgpt"
# expect = "bug"
# hold = { torch = "2.5.1", bitsandbytes = "0.48.2", lightning = "2.5.5", tokenizers = "0.22.1" }
# concerns = ["litgpt", "lit_gpt", "lit_parrot", "'adapter_v2'"]
# kind = "library-bug"
# cause = """adapter_v2 replaces the forward method of every linear layer with one that does the matrix product \
#   itself. In a bitsandbytes 8-bit layer the weight holds quantised integers, which are never dequantised."""
# departures = [
#   "A one-layer Falcon, an adapter and a tokenizer, all made up by the script, stand in for the fine-tuned falcon-7b.",
#   "bitsandbytes is a release that has CPU kernels, and torch and lightning are later than the report's nightlies.",
#   "On a CPU, Tensor.cuda does nothing. Everywhere, int8_vectorwise_quant serves the removed double_quant.",
# ]
# related = ["falcon-int8-adapter"]
#
# [tool.repro.repository]
# url = "https://github.com/Lightning-AI/litgpt"
# import_path = "."
# reported = "b78ebcb6aa16d68bed27a4d9b1a68e95abe03b3f"
# first = "b78ebcb6aa16d68bed27a4d9b1a68e95abe03b3f"
# last = "b3efba24231c7d916f4421e55723b467e8ab848c"
#
# [[tool.repro.symptoms]]
# raises = "RuntimeError"
# match = '(same dtype|expected scalar type|not implemented for).*(signed char|\bChar\b)'
#
# [[tool.repro.symptoms]]
# raises = "AssertionError"
# match = "the adapter on int8 weights is far from the unquantised model"
# ///
"""The reported bug in the reported code, which predates every release of litgpt: generate/adapter_v2.py with 8-bit
quantisation fails with a dtype mismatch between bfloat16 and signed char. To run it by hand, save it at the top of a
checkout. Not crashing is no pass: the weights must be int8, and the logits near those of the unquantised model."""

import inspect
import json
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

import bitsandbytes
import tokenizers
import torch

TOLERANCE = 0.1  # Relative error of the logits. Quantisation costs far less; dropping the adapter far more.
WIDTH, HEADS, VOCABULARY = 64, 4, 128
LINEAR_SHAPES = {
    "lm_head": (VOCABULARY, WIDTH),
    "transformer.h.0.attn.attn": (WIDTH + 2 * WIDTH // HEADS, WIDTH),
    "transformer.h.0.attn.proj": (WIDTH, WIDTH),
    "transformer.h.0.mlp.fc": (4 * WIDTH, WIDTH),
    "transformer.h.0.mlp.proj": (WIDTH, 4 * WIDTH),
}


def cannot_tell(reason: str) -> NoReturn:
    print(reason)
    sys.exit(125)


if not Path(__file__).with_name("generate").joinpath("adapter_v2.py").is_file():
    cannot_tell("There is no generate/adapter_v2.py beside this script: it needs a checkout of litgpt from 2023.")


def double_quant(weight: torch.Tensor) -> tuple:
    rows, row_scales, _ = bitsandbytes.functional.int8_vectorwise_quant(weight)
    return rows, None, row_scales, None, None


bitsandbytes.functional.double_quant = double_quant
if not torch.cuda.is_available():
    torch.Tensor.cuda = lambda tensor, *arguments, **options: tensor

from generate import adapter_v2 as upstream  # noqa: E402
from lit_gpt import adapter_v2 as layers  # noqa: E402


def write_checkpoint(folder: Path) -> None:
    """Falcon's shape: one key and value head, no biases, and one norm shared by attention and the MLP."""
    sizes = {"block_size": 128, "padded_vocab_size": VOCABULARY, "vocab_size": VOCABULARY, "n_embd": WIDTH}
    falcon = {"rotary_percentage": 1.0, "n_query_groups": 1, "bias": False, "shared_attention_norm": True}
    (folder / "lit_config.json").write_text(json.dumps({**sizes, **falcon, "n_layer": 1, "n_head": HEADS}))

    words = ["<end>", "###", "Response:", *(f"word{number}" for number in range(VOCABULARY - 3))]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({w: n for n, w in enumerate(words)}, "word0"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps({"eos_token": "<end>"}))

    torch.manual_seed(0)
    inner = ".linear" if hasattr(layers, "AdapterV2Linear") else ""
    weights = {"transformer.wte.weight": torch.randn(VOCABULARY, WIDTH)}
    for norm in ("transformer.h.0.norm_1", "transformer.ln_f"):
        weights |= {f"{norm}.weight": torch.ones(WIDTH), f"{norm}.bias": torch.zeros(WIDTH)}
    identity, trained = {}, {}
    for name, (rows, columns) in LINEAR_SHAPES.items():
        weights[f"{name}{inner}.weight"] = 0.1 * torch.randn(rows, columns)
        identity |= {f"{name}.adapter_scale": torch.ones(rows), f"{name}.adapter_bias": torch.zeros(rows)}
        trained |= {f"{name}.adapter_scale": 0.5 + torch.rand(rows), f"{name}.adapter_bias": 0.3 * torch.randn(rows)}
    for name, tensors in (("lit_model", weights), ("identity", identity), ("trained", trained)):
        torch.save(tensors, folder / f"{name}.pth")


def generate(folder: Path, adapter: str, quantize: "str | None") -> tuple[torch.nn.Module, torch.Tensor]:
    """Calls upstream's own main(), and gives the model that it built with its logits for the prompt."""
    seen = []

    def watch(module: torch.nn.Module, inputs: object, output: torch.Tensor) -> None:
        if isinstance(module, upstream.GPT):
            seen.append((module, output.float()))

    with torch.nn.modules.module.register_module_forward_hook(watch):
        upstream.main(
            prompt=" ".join(f"word{number}" for number in range(1, 17)),
            adapter_path=folder / f"{adapter}.pth",
            checkpoint_dir=folder,
            quantize=quantize,
            max_new_tokens=1,
            precision="bf16-true",
        )
    return seen[0]


def distance(actual: torch.Tensor, expected: torch.Tensor) -> float:
    return ((actual - expected).norm() / expected.norm()).item()


int8 = "bnb.int8" if "bnb.int8" in str(inspect.signature(upstream.main)) else "llm.int8"
with tempfile.TemporaryDirectory() as name:
    checkpoint = Path(name)
    write_checkpoint(checkpoint)
    try:
        _, expected = generate(checkpoint, "trained", None)
        effect = distance(generate(checkpoint, "identity", None)[1], expected)
    except Exception as error:
        cannot_tell(f"Control failed: this commit does not generate even without quantisation: {error!r}")
    if effect < 2 * TOLERANCE:
        cannot_tell("Control failed: the adapter must change the logits much.")
    model, actual = generate(checkpoint, "trained", int8)

if sum(parameter.dtype == torch.int8 for parameter in model.parameters()) < len(LINEAR_SHAPES):
    cannot_tell("Control failed: the 8-bit load left weights unquantised.")
gap = distance(actual, expected)
print(f"relative change in logits: the adapter {effect:.4f}, int8 on top of it {gap:.4f}")
assert gap < TOLERANCE, f"the adapter on int8 weights is far from the unquantised model: relative error {gap:.3g}"
