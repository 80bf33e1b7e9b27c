# /// script
# requires-python = ">=3.9"
# dependencies = ["huggingface-hub"]
#
# [tool.repro]
# title = "A dataset named without its owner, such as imdb, cannot be loaded: repository id must be 'namespace/name'"
# source = "https://github.com/huggingface/datasets/issues/8612"
# package = "huggingface-hub"
# range = ">=0.20.3"
# reported = { huggingface-hub = "1.31.0" }
# expect = "bug"
# concerns = [
#   "'load_dataset' + 'imdb'", "'load_dataset' + 'glue'", "'load_dataset' + 'squad'", "'load_dataset' + 'wikitext'",
#   "'load_dataset' + 'mnist'", "'load_dataset' + 'cifar'", "'load_dataset' + 'gsm8k'", "'load_dataset' + 'ag_news'",
#   "'load_dataset' + 'conll2003'", "'load_dataset' + 'cnn_dailymail'", "'load_dataset' + 'xsum'",
#   "'load_dataset' + 'rotten_tomatoes'", "'load_dataset' + 'yelp_review'", "'load_dataset' + 'c4'",
#   "'load_dataset' + 'openwebtext'", "'load_dataset' + 'bookcorpus'", "'load_dataset' + 'sst2'",
#   "'load_dataset' + 'hellaswag'", "'load_dataset' + 'piqa'", "'load_dataset' + 'wmt1'",
#   "'load_dataset' + 'food101'", "'load_dataset' + 'beans'", "'HfFileSystem'", "huggingface_hub + 'hffs'", "lm_eval",
#   "mteb", "optimum", "axolotl",
# ]
# kind = "breaking-change"
# cause = """HfFileSystem now parses paths strictly, and refuses a repository without an owner, although the Hub \
#   still redirects such names. load_dataset builds such a path from the name that it is given."""
# departures = [
#   "The script resolves the path that load_dataset builds, without datasets.",
#   "A mock says that the repository exists, so the Hub is not asked.",
# ]
# symptoms = [{ raises = "ValueError", match = "Repository id must be 'namespace/name'" }]
#
# [tool.repro.workarounds.full-name]
# description = "Give load_dataset the name with its owner, as the dataset's page on the Hub shows it."
# code = 'name = "stanfordnlp/imdb"'
# instead_of = 'name = "imdb"'
# ///
"""load_dataset("imdb"), "glue", "squad" or "wikitext" reads the dataset's files through an hf:// path."""

import sys
from unittest import mock

from huggingface_hub import HfApi, HfFileSystem

name = "stanfordnlp/imdb" if sys.argv[1:] == ["full-name"] else "imdb"

with mock.patch.object(HfApi, "repo_info"):
    resolved = HfFileSystem().resolve_path(f"hf://datasets/{name}@{'0' * 40}/.huggingface.yaml")
assert (resolved.repo_id, resolved.path_in_repo) == (name, ".huggingface.yaml")
