"""Real releases of huggingface-hub against a Hub on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

pytestmark = pytest.mark.real

DOWNLOAD = """import time, huggingface_hub
time.sleep = lambda seconds: None  # Between its own retries.
assert open(huggingface_hub.hf_hub_download("a/model", {!r})).read() == "weights"
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        for name, value in {"Content-Length": "7", "ETag": self.path[-3:], "X-Repo-Commit": "a" * 40}.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"" if self.path.endswith("cut") else b"weights")

    def log_message(self, *arguments):
        pass


@pytest.mark.parametrize("release", ["0.36.0", "2.8.0"])
def test_a_cut_download_is_a_fault_and_hf_transfer_is_not_asked_for(repro, monkeypatch, tmp_path, release):
    monkeypatch.setattr("repro.runner.host.process._RETRY_PAUSES", ())
    for name in ("HF_HUB_OFFLINE", "HF_TOKEN", "HF_TOKEN_PATH", "HF_HUB_CACHE"):
        monkeypatch.delenv(name, raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("HF_HUB_ENABLE_HF_TRANSFER", "1")
        options = ("--hub", "--with", f"huggingface-hub=={release}")
        try:
            repro("run", repro.script(DOWNLOAD.format("whole")), *options)
            cut = repro("run", repro.script(DOWNLOAD.format("cut")), *options, status=4)
        finally:
            hub.shutdown()
    assert "could not reach the network" in cut.stderr
