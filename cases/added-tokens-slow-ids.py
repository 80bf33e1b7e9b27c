# /// script
# requires-python = ">=3.9"
# dependencies = ["transformers"]
#
# [tool.repro]
# title = "convert_tokens_to_ids is very slow on a Python tokenizer with many added tokens"
# source = "https://github.com/huggingface/transformers/issues/46315"
# package = "transformers"
# range = ">=4.47.1"
# reported = { transformers = "5.9.0" }
# expect = "bug"
# concerns = ["'add_tokens'", "'add_special_tokens'", "'convert_tokens_to_ids'", "'use_fast'", "'trust_remote_code'"]
# kind = "library-bug"
# cause = "For each token that it looks up, the tokenizer sorts all of its added tokens into a new dictionary."
# departures = ["A CTRL tokenizer with two tokens of its own stands in for any tokenizer that is written in Python."]
# symptoms = [{ measure = "time", good = "5.11.0", figure = 'took (\S+) s', factor = 20 }]
# ///
"""Looking up a token should not depend on how many tokens were added, but it takes time in proportion to them."""

import tempfile
import time
from pathlib import Path

from transformers import CTRLTokenizer

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "vocab.json").write_text('{"<unk>": 0, "a": 1}')
    Path(folder, "merges.txt").write_text("#version\n")
    tokenizer = CTRLTokenizer(f"{folder}/vocab.json", f"{folder}/merges.txt")
added = [f"<extra{number}>" for number in range(500)]
tokenizer.add_tokens(added)

began = time.perf_counter()
for _ in range(20):
    tokenizer.convert_tokens_to_ids(added)
print(f"took {time.perf_counter() - began:.6f} s")
