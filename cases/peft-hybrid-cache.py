# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers", "peft"]
#
# [tool.repro]
# title = "An older peft cannot be imported: no HybridCache in transformers"
# source = "https://github.com/zai-org/GLM-Image/issues/3"
# package = "transformers"
# range = ">=4.46.3"
# reported = { transformers = "5.0.0" }
# expect = "bug"
# hold = { peft = "0.17.1" }
# applies = ["peft>=0.16,<0.18"]
# concerns = [
#   "peft", "'HybridCache'", "transformers + 'Trainer'", "transformers + 'adapter'", "diffusers", "trl",
#   "sentence_transformers", "setfit", "unsloth", "axolotl",
# ]
# kind = "breaking-change"
# cause = """transformers removed its deprecated HybridCache class, which older releases of peft import at start-up \
#   without capping the dependency. Whatever imports peft, such as Trainer or diffusers, fails with it."""
# departures = [
#   "peft is imported directly, not through diffusers, and held at a release that has the reported import line.",
#   "The reporter ran a development build of transformers 5.0.0.",
# ]
# symptoms = [{ raises = "ImportError", match = "cannot import name 'HybridCache' from 'transformers'" }]
#
# [tool.repro.workarounds.new-peft]
# description = "Upgrade peft. 0.18.0 is enough for the import."
# hold = { peft = "0.18.0" }
# ///
"""Upgrading transformers alone should leave the installed peft importable."""

from peft import LoraConfig

assert LoraConfig(r=4).r == 4
