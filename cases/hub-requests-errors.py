# /// script
# requires-python = ">=3.9"
# dependencies = ["huggingface-hub", "requests"]
#
# [tool.repro]
# title = "except requests.HTTPError no longer catches huggingface_hub's HTTP errors"
# source = "https://github.com/huggingface/setfit/pull/618"
# package = "huggingface-hub"
# range = ">=0.27.0"
# reported = { huggingface-hub = "1.0.0" }
# expect = "bug"
# concerns = [
#   "requests + huggingface_hub", "requests + 'from_pretrained'", "requests + 'load_dataset'",
#   "requests + 'push_to_hub'", "setfit",
# ]
# kind = "breaking-change"
# cause = """huggingface_hub moved from requests to httpx, and its errors no longer derive from those of requests. \
#   Fallbacks and retry loops written for requests are passed by."""
# departures = [
#   "The script makes up a failed response, without SetFit.",
#   "The source prepares for the release given, which was not out yet.",
# ]
# related = ["hub-httpx-errors"]
# symptoms = [{ raises = "AssertionError", match = "a hub error escaped except requests.HTTPError" }]
#
# [tool.repro.workarounds.hub-error]
# description = "Catch HfHubHTTPError, from huggingface_hub.errors."
# code = "except HfHubHTTPError as error:"
# instead_of = "except requests.HTTPError as error:"
# ///
"""A handler for requests.HTTPError used to catch every failed request to the Hub. Nothing is sent anywhere."""

import sys

import requests
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import get_session, hf_raise_for_status

URL = "https://hub.invalid/api/models"
handled = HfHubHTTPError if sys.argv[1:] == ["hub-error"] else requests.HTTPError

# The response must be of the HTTP library that this release uses.
library = sys.modules[type(get_session()).__module__.partition(".")[0]]
if library is requests:
    response = requests.Response()
    response.status_code, response.url, response.request = 503, URL, requests.Request("GET", URL).prepare()
else:
    response = library.Response(503, request=library.Request("GET", URL))

try:
    hf_raise_for_status(response)
except handled as error:
    print(f"caught {type(error).__name__}")
except HfHubHTTPError as error:
    raise AssertionError("a hub error escaped except requests.HTTPError") from error
else:
    sys.exit("A response with status 503 raised nothing.")
