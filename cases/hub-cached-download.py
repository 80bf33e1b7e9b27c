# /// script
# requires-python = ">=3.9"
# dependencies = ["diffusers", "huggingface-hub"]
#
# [tool.repro]
# title = "An older diffusers cannot be imported: no cached_download in huggingface_hub"
# source = "https://github.com/mit-han-lab/distrifuser/issues/24"
# package = "huggingface-hub"
# range = ">=0.20.3"
# reported = { huggingface-hub = "0.26.0" }
# expect = "bug"
# hold = { diffusers = "0.24.0" }
# applies = ["diffusers<0.29"]
# concerns = ["diffusers", "'cached_download'", "sentence_transformers"]
# kind = "breaking-change"
# cause = """huggingface_hub removed the deprecated cached_download, and later more names, which older releases of \
#   diffusers import without capping the dependency."""
# departures = ["diffusers is imported alone, without torch, and held at a release that has the reported import line."]
# symptoms = [
#   { raises = "ImportError", match = "cannot import name 'cached_download' from 'huggingface_hub'" },
#   { raises = "ImportError", match = "cannot import name '(HfFolder|hf_cache_home)' from 'huggingface_hub" },
# ]
#
# [tool.repro.workarounds.new-diffusers]
# description = "Upgrade diffusers. 0.29.0 is enough for the import."
# hold = { diffusers = "0.29.0" }
# ///
"""A project that pins diffusers, but not huggingface_hub, should still import on a fresh install."""

import diffusers

assert diffusers.__version__
