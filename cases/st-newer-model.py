# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "sentence-transformers"]
#
# [tool.repro]
# title = "A model saved by a newer sentence-transformers cannot be loaded: no module named sentence_transformers.base"
# source = "https://github.com/NVIDIA-NeMo/Automodel/pull/3600"
# package = "sentence-transformers"
# range = ">=3.3.1"
# reported = { sentence-transformers = "5.6.0" }
# expect = "bug"
# related = ["peft-newer-adapter"]
# concerns = ["sentence_transformers", "'HuggingFaceEmbedding'", "'SentenceTransformer'", "setfit", "bertopic", "mteb"]
# kind = "breaking-change"
# cause = """modules.json names each part of a model by the path of its class, and those classes were moved. A newer \
#   release reads the old paths, but saves the new ones, which an older release cannot import."""
# departures = [
#   "The script writes the files that describe the parts as 6.0.0 saves them, around a tiny BERT of its own.",
#   "The report is a change that avoids saving the new path. The release given is one that it was tested with.",
# ]
# symptoms = [
#   { raises = "ModuleNotFoundError", match = "No module named 'sentence_transformers\\.base'" },
#   { raises = "ModuleNotFoundError", match = "No module named 'sentence_transformers\\.base\\.modules\\.normalize'" },
# ]
#
# [tool.repro.workarounds.by-parts]
# description = """If you cannot upgrade, build the model from the parts that modules.json lists, with the pooling \
#   of 1_Pooling/config.json. Pass its prompts too, if it has any."""
# code = """
# parts = [models.Transformer(folder), models.Pooling(width, "mean"), models.Normalize()]
# model = SentenceTransformer(modules=parts, device="cpu")"""
# instead_of = 'model = SentenceTransformer(folder, device="cpu")'
# ///
"""An ordinary embedding model, of a transformer, mean pooling and normalisation, should load whoever saved it."""

import json
import sys
import tempfile
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer, models
from transformers import BertConfig, BertModel

width = 16
classes = {
    "": "sentence_transformers.base.modules.transformer.Transformer",
    "1_Pooling": "sentence_transformers.sentence_transformer.modules.pooling.Pooling",
    "2_Normalize": "sentence_transformers.base.modules.normalize.Normalize",
}
files = {
    "modules.json": [{"idx": n, "name": str(n), "path": path, "type": classes[path]} for n, path in enumerate(classes)],
    "sentence_bert_config.json": {
        "transformer_task": "feature-extraction",
        "modality_config": {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
        "module_output_name": "token_embeddings",
    },
    "1_Pooling/config.json": {"embedding_dimension": width, "pooling_mode": "mean", "include_prompt": True},
    "2_Normalize/config.json": {"module_input_name": "sentence_embedding", "module_output_name": "sentence_embedding"},
}
config = BertConfig(vocab_size=8, hidden_size=width, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2)
bert = BertModel(config).eval()

with tempfile.TemporaryDirectory() as folder:
    bert.save_pretrained(folder)
    Path(folder, "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nred\ngreen\napple\n")
    for name, content in files.items():
        Path(folder, name).parent.mkdir(exist_ok=True)
        Path(folder, name).write_text(json.dumps(content))

    if sys.argv[1:] == ["by-parts"]:
        parts = [models.Transformer(folder), models.Pooling(width, "mean"), models.Normalize()]
        model = SentenceTransformer(modules=parts, device="cpu")
    else:
        model = SentenceTransformer(folder, device="cpu")
    mean = bert(torch.tensor([[2, 5, 7, 3]])).last_hidden_state[0].mean(dim=0)
    assert torch.allclose(model.encode("red apple", convert_to_tensor=True), mean / mean.norm(), atol=1e-5)
