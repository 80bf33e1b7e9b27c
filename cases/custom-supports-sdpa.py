# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers"]
#
# [tool.repro]
# title = "Florence-2's remote code cannot be loaded: object has no attribute '_supports_sdpa'"
# source = "https://github.com/kijai/ComfyUI-Florence2/issues/174"
# package = "transformers"
# range = ">=4.37.2"
# reported = { transformers = "4.54.0" }
# expect = "bug"
# related = ["custom-no-post-init"]
# concerns = ["'trust_remote_code'", "'florence'", "'_supports_sdpa'"]
# kind = "breaking-change"
# cause = """PreTrainedModel.__init__ chooses the attention by reading _supports_sdpa from the instance, where it used \
#   to read it from the class. Florence-2 makes that a property which asks its language model, and the language model \
#   does not exist yet. torch then reports the property itself as missing."""
# departures = [
#   "A small model defined in the script, with the same kind of property, stands in for Florence-2's remote code.",
#   "The release given is the first that has the traceback's code.",
# ]
# symptoms = [{ raises = "AttributeError", match = "object has no attribute '_supports_sdpa'" }]
#
# [tool.repro.workarounds.eager]
# description = "Ask for eager attention, for which that property is not read."
# code = 'model = RemoteModel.from_pretrained(checkpoint, attn_implementation="eager")'
# instead_of = "model = RemoteModel.from_pretrained(checkpoint)"
# ///
"""A model that leaves it to a submodule to say whether SDPA is supported should load from its checkpoint."""

import sys
import tempfile

import torch
from safetensors.torch import save_file
from transformers import PretrainedConfig, PreTrainedModel


class RemoteConfig(PretrainedConfig):
    model_type = "remote"


class LanguageModel(torch.nn.Linear):
    _supports_sdpa = True


class RemoteModel(PreTrainedModel):
    config_class = RemoteConfig

    def __init__(self, config: RemoteConfig) -> None:
        super().__init__(config)
        self.language_model = LanguageModel(4, 4, bias=False)
        self.post_init()

    @property
    def _supports_sdpa(self) -> bool:
        return self.language_model._supports_sdpa

    def _init_weights(self, module: torch.nn.Module) -> None:
        pass


with tempfile.TemporaryDirectory() as checkpoint:
    RemoteConfig().save_pretrained(checkpoint)
    save_file({"language_model.weight": torch.eye(4)}, f"{checkpoint}/model.safetensors", {"format": "pt"})
    if sys.argv[1:] == ["eager"]:
        model = RemoteModel.from_pretrained(checkpoint, attn_implementation="eager")
    else:
        model = RemoteModel.from_pretrained(checkpoint)
    assert torch.equal(model.language_model.weight, torch.eye(4))
