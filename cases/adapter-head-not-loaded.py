# /// script
# requires-python = ">=3.9"
# dependencies = ["torch", "transformers", "peft"]
#
# [tool.repro]
# title = "from_pretrained on a LoRA adapter's folder leaves the trained classification head random"
# source = "https://github.com/huggingface/transformers/pull/48595"
# package = "transformers"
# range = ">=4.44.2"
# reported = { transformers = "5.16.1" }
# expect = "bug"
# concerns = [
#   "'modules_to_save'", "'SEQ_CLS'", "'TOKEN_CLS'", "'load_adapter'", "'add_adapter'", "'CrossEncoder'",
#   "'ForSequenceClassification'", "'ForTokenClassification'",
# ]
# kind = "library-bug"
# cause = """The adapter's file holds a head that is listed in modules_to_save under its plain name, while peft wraps \
#   the head in the model. transformers' own adapter loader does not map the one name to the other."""
# departures = [
#   "A tiny BERT is used, and its head is filled with ones in place of training.",
#   "The report is a fix: the release given is the newest of its day.",
# ]
# symptoms = [{ raises = "AssertionError", match = "the trained head was not loaded" }]
#
# [tool.repro.workarounds.peft-loader]
# description = "Load the base model, and let peft load the adapter."
# code = "model = PeftModel.from_pretrained(AutoModelForSequenceClassification.from_pretrained(base), adapter)"
# instead_of = "model = AutoModelForSequenceClassification.from_pretrained(adapter)"
# ///
"""A classifier that was trained with LoRA should give the same logits after it is saved and loaded."""

import sys
import tempfile

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForSequenceClassification, BertConfig, BertModel

torch.manual_seed(0)
config = BertConfig(vocab_size=32, hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2)
lora = LoraConfig(r=2, target_modules=["query"], modules_to_save=["classifier"], task_type="SEQ_CLS")
tokens = torch.tensor([[1, 2, 3]])

with tempfile.TemporaryDirectory() as base, tempfile.TemporaryDirectory() as adapter, torch.no_grad():
    BertModel(config).save_pretrained(base)
    trained = get_peft_model(AutoModelForSequenceClassification.from_pretrained(base), lora).eval()
    for parameter in trained.classifier.modules_to_save.parameters():
        parameter.fill_(1.0)
    trained.save_pretrained(adapter)

    if sys.argv[1:] == ["peft-loader"]:
        model = PeftModel.from_pretrained(AutoModelForSequenceClassification.from_pretrained(base), adapter)
    else:
        model = AutoModelForSequenceClassification.from_pretrained(adapter)
    expected, logits = trained(tokens).logits, model.eval()(tokens).logits
    assert torch.allclose(logits, expected, atol=1e-5), f"the trained head was not loaded: {logits}, not {expected}"
