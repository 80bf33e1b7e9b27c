# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "sentence-transformers"]
#
# [tool.repro]
# title = "encode takes a NumPy array of sentences for audio: Modality 'audio' is not supported"
# source = "https://github.com/huggingface/sentence-transformers/issues/3718"
# package = "sentence-transformers"
# range = ">=3.3.1"
# reported = { sentence-transformers = "5.4.0" }
# expect = "bug"
# concerns = ["sentence_transformers", "bertopic", "keybert", "setfit", "turftopic", "torch_geometric + 'MovieLens'"]
# kind = "library-bug"
# cause = """encode guesses what kind of input it has, and takes every one-dimensional array for a waveform, whatever \
#   its dtype. A DataFrame column's values and the result of np.unique are such arrays."""
# departures = ["A tiny random BERT stands in for all-MiniLM-L6-v2."]
# symptoms = [{ raises = "ValueError", match = "Modality 'audio' is not supported by this SentenceTransformer model" }]
#
# [tool.repro.workarounds.list]
# description = "Make the array a list before you encode it."
# code = "sentences = sentences.tolist()"
# ///
"""An array of strings should be embedded as the list of the same strings is."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer
from transformers import BertConfig, BertModel

config = BertConfig(vocab_size=8, hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2)
with tempfile.TemporaryDirectory() as folder:
    BertModel(config).save_pretrained(folder)
    Path(folder, "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nred\ngreen\napple\n")
    model = SentenceTransformer(folder, device="cpu")

    sentences = np.array(["red apple", "green apple"])
    if sys.argv[1:] == ["list"]:
        sentences = sentences.tolist()
    embeddings = model.encode(sentences)
    assert np.allclose(embeddings, model.encode(["red apple", "green apple"]), atol=1e-5)
