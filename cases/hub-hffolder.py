# /// script
# requires-python = ">=3.9"
# dependencies = ["huggingface-hub"]
#
# [tool.repro]
# title = "HfFolder cannot be imported from huggingface_hub"
# source = "https://github.com/oobabooga/textgen/issues/7289"
# package = "huggingface-hub"
# range = ">=0.20.3"
# reported = { huggingface-hub = "1.0.1" }
# expect = "bug"
# concerns = ["'HfFolder'", "gradio", "diffusers"]
# kind = "breaking-change"
# cause = """The deprecated HfFolder class was removed. Older releases of gradio, diffusers and others import it \
#   at start-up."""
# departures = ["The script does the import itself, without gradio."]
# symptoms = [{ raises = "ImportError", match = "cannot import name 'HfFolder' from 'huggingface_hub'" }]
#
# [tool.repro.workarounds.get-token]
# description = "Use huggingface_hub.get_token."
# code = "from huggingface_hub import get_token"
# instead_of = '''
# from huggingface_hub import HfFolder
# get_token = HfFolder.get_token'''
# ///
"""Libraries find the user's saved login with HfFolder.get_token. This looks the function up, and never calls it."""

import sys

if sys.argv[1:] == ["get-token"]:
    from huggingface_hub import get_token
else:
    from huggingface_hub import HfFolder

    get_token = HfFolder.get_token
assert callable(get_token)
