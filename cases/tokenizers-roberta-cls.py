# /// script
# requires-python = ">=3.9"
# dependencies = ["tokenizers"]
#
# [tool.repro]
# title = "RobertaProcessing no longer takes cls=, which CLIP and RoBERTa tokenizers pass"
# source = "https://github.com/keras-team/keras-hub/pull/2746"
# package = "tokenizers"
# range = ">=0.20.0"
# reported = { tokenizers = "0.23.1" }
# expect = "bug"
# concerns = [
#   "'roberta'", "'CLIPTokenizer'", "'CLIPProcessor'", "transformers + 'clip-'", "diffusers", "keras_hub",
#   "keras_nlp", "sentence_transformers + 'clip-'",
# ]
# kind = "breaking-change"
# cause = "The keyword was renamed to cls_token, since cls collides with the first argument of __new__."
# departures = [
#   "The script makes the call itself, without keras-hub.",
#   "tokenizers 1.0 has no RobertaProcessing at all, so the script cannot run there.",
# ]
# symptoms = [{ raises = "TypeError", match = "RobertaProcessing.* unexpected keyword argument 'cls'" }]
#
# [tool.repro.workarounds.positional]
# description = "Pass the two tokens by position."
# code = "RobertaProcessing(end, start)"
# instead_of = "RobertaProcessing(sep=end, cls=start)"
# ///
"""transformers and keras-hub build the post-processor of CLIPTokenizer and RobertaTokenizer by keyword."""

import sys

from tokenizers.processors import RobertaProcessing

workaround = sys.argv[1] if len(sys.argv) > 1 else None
end, start = ("</s>", 2), ("<s>", 0)
processor = RobertaProcessing(end, start) if workaround == "positional" else RobertaProcessing(sep=end, cls=start)
assert processor.num_special_tokens_to_add(False) == 2
