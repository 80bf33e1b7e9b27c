# /// script
# requires-python = ">=3.9"
# dependencies = ["huggingface-hub", "httpx"]
#
# [tool.repro]
# title = "except httpx.HTTPError no longer catches huggingface_hub's HTTP errors"
# source = "https://github.com/huggingface/huggingface_hub/pull/4921"
# package = "huggingface-hub"
# range = ">=0.24.7"
# reported = { huggingface-hub = "2.0.0" }
# expect = "bug"
# concerns = ["httpx", "'httpx'"]
# kind = "breaking-change"
# cause = """huggingface_hub moved from httpx to httpx2, so its errors derive from that package's classes. \
#   Handlers and retry loops written for httpx are passed by."""
# departures = ["The link is the change itself, which announces the break. The failed response is built in memory."]
# symptoms = [{ raises = "AssertionError", match = "a hub error escaped except httpx.HTTPError" }]
#
# [tool.repro.workarounds.hub-httpx]
# description = "Take httpx from huggingface_hub.utils rather than importing it."
# code = '''
# import httpx
# from huggingface_hub import utils
# httpx = getattr(utils, "httpx", httpx)'''
# instead_of = "import httpx"
# ///
"""A handler for httpx.HTTPError should catch the HfHubHTTPError for a failed request. Nothing is sent anywhere."""

import sys

import httpx
from huggingface_hub import errors, utils

workaround = sys.argv[1] if len(sys.argv) > 1 else None
hub_httpx = getattr(utils, "httpx", httpx)
handled = hub_httpx.HTTPError if workaround == "hub-httpx" else httpx.HTTPError
response = hub_httpx.Response(503, request=hub_httpx.Request("GET", "https://hub.invalid/api/models"))
try:
    utils.hf_raise_for_status(response)
except handled as error:
    print(f"caught {type(error).__name__}")
except errors.HfHubHTTPError as error:
    raise AssertionError("a hub error escaped except httpx.HTTPError") from error
