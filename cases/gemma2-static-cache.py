# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers", "peft", "setuptools<80"]
#
# [tool.repro]
# title = "Gemma 2 cannot generate after being prepared for k-bit training"
# package = "transformers"
# range = ">=4.42.0"
# reported = { transformers = "4.42.3", peft = "0.11.1", accelerate = "0.31.0" }
# expect = "bug"
# concerns = [
#   "'gemma'", "'kbit_training'", "'cache_implementation'", "'HybridCache'", "'BitsAndBytes' + 'generate'",
#   "'BitsAndBytes' + 'pipeline'", "'load_in_4bit' + 'generate'", "'load_in_4bit' + 'pipeline'",
#   "'load_in_8bit' + 'generate'", "'load_in_8bit' + 'pipeline'",
# ]
# kind = "library-bug"
# cause = """A quantised load records bfloat16 as the dtype of the preallocated hybrid cache. \
#   prepare_model_for_kbit_training then makes the activations float32, so generate() mixes float32 keys and \
#   values with a bfloat16 cache."""
# departures = [
#   "A two-layer Gemma 2 with random weights stands in for the fine-tuned model, and nothing is trained.",
#   "Nothing is quantised, except in the nf4 variant: the script sets the config field that a quantised load leaves.",
#   "Without a GPU, the nf4 variant switches off the check by which transformers demands one for bitsandbytes.",
#   "The nf4 variant holds a bitsandbytes that has CPU kernels, which is newer than the reporter's.",
# ]
# symptoms = [
#   { raises = "RuntimeError", match = "Index put requires .* got BFloat16 for the destination and Float for" },
#   { raises = "RuntimeError", match = "expected m(at)?1 and m(at)?2 to have the same dtype.*float != c10::BFloat16" },
#   { raises = "RuntimeError", match = "expected scalar type Float but found BFloat16" },  # the same matmul on CUDA
# ]
#
# [tool.repro.workarounds.no-cache]
# description = "Call generate() with use_cache=False."
# code = "model.generate(..., use_cache=False)"
# instead_of = "model.generate(...)"
#
# [tool.repro.workarounds.recast]
# description = "Cast the float32 parameters back to bfloat16 before generating."
# code = '''
# for parameter in model.parameters():
#     parameter.data = parameter.data.to(torch.bfloat16)'''
#
# [tool.repro.variants.nf4]
# description = "Really load the model in 4 bit (nf4) with bitsandbytes, as the reporter did."
# dependencies = ["bitsandbytes"]
# hold = { bitsandbytes = "0.48.2" }
# ///
"""generate() on a 4-bit (QLoRA) Gemma 2 allocates its static hybrid cache in bfloat16, but preparation for k-bit
training has made the activations float32. By default this sets the one config field that a quantised load leaves
behind, so that it needs neither a GPU nor bitsandbytes."""

import json
import sys
import tempfile
from pathlib import Path

import torch
import transformers
from peft import LoraConfig, get_peft_model, prepare_model_for_kbit_training

variant = sys.argv[1] if len(sys.argv) > 1 else None
device = "cuda" if torch.cuda.is_available() else "cpu"
if not hasattr(transformers, "Gemma2Config"):
    print("This release of transformers has no Gemma 2.")
    sys.exit(125)

options = {"torch_dtype": torch.bfloat16, "attn_implementation": "eager"}
if variant == "nf4":
    if device == "cpu":
        from transformers.quantizers.quantizer_bnb_4bit import Bnb4BitHfQuantizer

        # Older releases refuse bitsandbytes without a GPU, and even call it missing.
        transformers.utils.is_bitsandbytes_available = lambda *args, **kwargs: True
        Bnb4BitHfQuantizer.validate_environment = lambda *args, **kwargs: None
    options["device_map"] = {"": device}
    options["quantization_config"] = transformers.BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=torch.bfloat16,
    )

torch.manual_seed(0)
config = transformers.Gemma2Config(
    vocab_size=128,
    hidden_size=64,
    intermediate_size=128,
    num_hidden_layers=2,
    num_attention_heads=2,
    num_key_value_heads=1,
    head_dim=32,
)
with tempfile.TemporaryDirectory() as checkpoint:
    transformers.Gemma2ForCausalLM(config).save_pretrained(checkpoint)
    # Checkpoints published in 2024 ask for the hybrid cache, whatever today's default is.
    for name in ("config.json", "generation_config.json"):
        file = Path(checkpoint, name)
        file.write_text(json.dumps(json.loads(file.read_text()) | {"cache_implementation": "hybrid"}))
    model = transformers.Gemma2ForCausalLM.from_pretrained(checkpoint, **options)

if variant != "nf4":
    model.to(device).config._pre_quantization_dtype = torch.bfloat16
elif model.model.layers[0].self_attn.q_proj.weight.dtype != torch.uint8:
    print("Control failed: the 4-bit load left the weights unquantised.")
    sys.exit(125)

model = prepare_model_for_kbit_training(model, use_gradient_checkpointing=False)
model = get_peft_model(model, LoraConfig(r=4, target_modules=["q_proj", "v_proj"], task_type="CAUSAL_LM"))
if variant == "recast":
    for parameter in model.parameters():
        parameter.data = parameter.data.to(torch.bfloat16)

# On a GPU, generate() compiles the forward pass for a static cache, which is slow and no part of this bug.
model.generation_config.disable_compile = True
tokens = model.eval().generate(
    input_ids=torch.tensor([[2, 5, 6, 7]], device=device),
    min_new_tokens=3,
    max_new_tokens=3,
    pad_token_id=1,
    use_cache=variant != "no-cache",
)
assert tokens.shape == (1, 7), tokens.shape
