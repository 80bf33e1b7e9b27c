# /// script
# requires-python = ">=3.9"
# dependencies = ["datasets", "soundfile", "librosa"]
#
# [tool.repro]
# title = "An audio column can no longer be read with soundfile and librosa: please install torchcodec"
# source = "https://github.com/huggingface/datasets/issues/7678"
# package = "datasets"
# range = ">=3.0.2"
# reported = { datasets = "4.0.0" }
# expect = "bug"
# unless = ["torchcodec"]
# concerns = [
#   "datasets + 'audio'", "datasets + 'speech'", "datasets + 'whisper'", "datasets + 'sampling_rate'",
#   "datasets + soundfile", "datasets + librosa", "datasets + torchaudio",
# ]
# kind = "breaking-change"
# cause = """The Audio feature now decodes with torchcodec, which needs torch and FFmpeg, and which a plain install \
#   or upgrade of datasets does not bring. An environment that has torchcodec does not get this error."""
# departures = ["A short WAV file made in the script stands in for a speech dataset on the Hub."]
# symptoms = [{ raises = "ImportError", match = "To support (de|en)coding audio data, please install 'torchcodec'" }]
#
# [tool.repro.workarounds.soundfile]
# description = "Turn decoding off, and read the bytes with soundfile. Nothing is resampled or mixed to mono."
# code = '''
# dataset = dataset.cast_column("audio", Audio(decode=False))
# samples, rate = soundfile.read(io.BytesIO(dataset[0]["audio"]["bytes"]))'''
# instead_of = 'samples = dataset[0]["audio"]["array"]'
# ///
"""An environment that could read audio examples should still read them after datasets alone is upgraded."""

import io
import sys

import soundfile
from datasets import Audio, Dataset

wav = io.BytesIO()
soundfile.write(wav, [0.0, 0.5] * 80, 16000, format="WAV")
dataset = Dataset.from_dict({"audio": [{"bytes": wav.getvalue(), "path": "clip.wav"}]}).cast_column("audio", Audio())

if sys.argv[1:] == ["soundfile"]:
    dataset = dataset.cast_column("audio", Audio(decode=False))
    samples, rate = soundfile.read(io.BytesIO(dataset[0]["audio"]["bytes"]))
else:
    samples = dataset[0]["audio"]["array"]
assert len(samples) == 160
