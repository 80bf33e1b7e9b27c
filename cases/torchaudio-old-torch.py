# /// script
# requires-python = ">=3.10"
# dependencies = ["torch", "torchaudio", "numpy"]
#
# [tool.repro]
# title = "torchaudio installs beside an older torch and cannot be imported: undefined symbol"
# source = "https://github.com/TaterTotterson/microWakeWord-Trainer-AppleSilicon/pull/16"
# package = "torchaudio"
# range = ">=2.5.1"
# reported = { torchaudio = "2.11.0" }
# expect = "bug"
# hold = { torch = "2.5.1" }
# applies = ["torch<2.10"]
# concerns = ["torchaudio", "'torchaudio'", "transformers", "speechbrain", "pyannote", "whisperx", "demucs", "funasr"]
# kind = "library-bug"
# cause = """Each torchaudio used to require the one torch that it was compiled against. This one requires no torch at \
#   all, so a project that pins only torch gets it, and its compiled library needs what an older torch lacks."""
# departures = [
#   "The reporter has torch 2.9.0 on macOS, where the missing symbol is torch_library_impl.",
#   "The torch held here lacks aoti_torch_abi_version too, and the loader names that one.",
# ]
# symptoms = [
#   { raises = "OSError", match = 'torchaudio\S*: undefined symbol: (torch_library_impl|aoti_torch_abi_version)' },
# ]
#
# [tool.repro.workarounds.newer-torch]
# description = "Upgrade torch. If it must stay, pin torchaudio to the version of your own torch."
# hold = { torch = "2.13.0" }
# ///
"""A torchaudio that the installer accepts beside this torch should import, and resample a waveform."""

import torch
import torchaudio

assert torchaudio.functional.resample(torch.zeros(1, 160), 16000, 8000).shape == (1, 80)
