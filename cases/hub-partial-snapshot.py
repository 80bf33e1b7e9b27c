# /// script
# requires-python = ">=3.9"
# dependencies = ["huggingface-hub"]
#
# [tool.repro]
# title = "snapshot_download refuses a cached model offline if some files were left out: IncompleteSnapshotError"
# source = "https://github.com/huggingface/optimum-intel/pull/1855"
# package = "huggingface-hub"
# range = ">=0.26.5"
# reported = { huggingface-hub = "1.22.0" }
# expect = "bug"
# concerns = ["'snapshot_download'", "'HF_HUB_OFFLINE'", "optimum", "diffusers + 'local_files_only'"]
# kind = "breaking-change"
# cause = """snapshot_download now keeps the repository's list of files, and offline it checks the cache against \
#   that list. Files that the first call skipped on purpose count as missing, unless the second skips them too."""
# departures = [
#   "The script calls snapshot_download itself, without optimum-intel. A server on loopback stands in for the Hub.",
# ]
# symptoms = [{ raises = "IncompleteSnapshotError" }]
#
# [tool.repro.workarounds.same-patterns]
# description = "Give the offline call the patterns with which the files were downloaded."
# code = 'snapshot_download(name, local_files_only=True, allow_patterns="*.json")'
# instead_of = "snapshot_download(name, local_files_only=True)"
# ///
"""Libraries download only the files that they need, and later ask for the cached folder without naming them again."""

import hashlib
import json
import os
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

NAME, COMMIT = "owner/model", "1" * 40
FILES = {"config.json": b"{}", "README.md": b"Not needed to run the model."}
TREE = [
    {"type": "file", "path": path, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
    for path, content in FILES.items()
]


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self) -> bytes:
        info = {"id": NAME, "sha": COMMIT, "siblings": [{"rfilename": path} for path in FILES]}
        body = FILES.get(Path(self.path).name) or json.dumps(TREE if "/tree/" in self.path else info).encode()
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        return body

    def do_GET(self) -> None:
        self.wfile.write(self.do_HEAD())


server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
threading.Thread(target=server.serve_forever, daemon=True).start()
with tempfile.TemporaryDirectory() as home:
    os.environ.update(HF_ENDPOINT=f"http://127.0.0.1:{server.server_port}", HF_HOME=home, no_proxy="127.0.0.1")
    os.environ.update(HF_HUB_OFFLINE="0", TRANSFORMERS_OFFLINE="0", HF_HUB_DISABLE_TELEMETRY="1")
    from huggingface_hub import snapshot_download

    snapshot_download(NAME, allow_patterns="*.json", cache_dir=home, token=False)
    patterns = "*.json" if sys.argv[1:] == ["same-patterns"] else None
    folder = snapshot_download(NAME, local_files_only=True, allow_patterns=patterns, cache_dir=home)
    assert Path(folder, "config.json").read_bytes() == FILES["config.json"]
