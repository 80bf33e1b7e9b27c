# /// script
# requires-python = ">=3.10"
# dependencies = ["torch", "transformers", "sentence-transformers"]
#
# [tool.repro-workload]
# title = "Embed sentences, save and reload"
# packages = ["sentence-transformers", "transformers"]
# since = 2024-01-01
# concerns = ["sentence_transformers"]
# ///
"""A tiny BERT embeds sentences as the mean of its token vectors, also after it is saved and reloaded."""

import atexit
import gc
import json
from pathlib import Path

# Collecting garbage would take a third of the time of this script, which is run hundreds of times.
gc.disable()
atexit.register(gc.freeze)

import torch
from sentence_transformers import SentenceTransformer
from transformers import BertConfig, BertModel

torch.manual_seed(0)
sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
bert = BertModel(BertConfig(vocab_size=16, max_position_embeddings=32, **sizes)).eval()
bert.save_pretrained("./base")
# Written as files, since the classes that build a tokenizer have changed more than its format.
words = ["<pad>", "<s>", "</s>", "<unk>", *"abcdefghijkl"]
vocabulary = {"type": "WordLevel", "vocab": {word: index for index, word in enumerate(words)}, "unk_token": "<unk>"}
backend = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": vocabulary}
settings = {"tokenizer_class": "PreTrainedTokenizerFast", "model_input_names": ["input_ids", "attention_mask"]}
settings |= {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "model_max_length": 32}
Path("base", "tokenizer.json").write_text(json.dumps(backend))
Path("base", "tokenizer_config.json").write_text(json.dumps(settings))

sentences = ["a b c d", "e f"]
tokens = [torch.tensor([[words.index(word) for word in sentence.split()]]) for sentence in sentences]
expected = torch.stack([bert(input_ids=ids).last_hidden_state[0].mean(0) for ids in tokens])

model = SentenceTransformer("./base")
embeddings = torch.as_tensor(model.encode(sentences))
assert torch.allclose(embeddings, expected, atol=1e-4), "the embeddings are not the mean of the token vectors"

model.save("saved")
embeddings = torch.as_tensor(SentenceTransformer("./saved").encode(sentences))
assert torch.allclose(embeddings, expected, atol=1e-4), "the reloaded model gives other embeddings"
