"""`repro selftest`, with made-up cases under the names of the real ones."""

import json
from dataclasses import replace

import pytest

from repro.registry.catalog import load_catalog
from repro.runner.selftest import CASES, SEARCH
from tests.gpus import B200, ON_THE_CARD

TABLE = """
title = "It is bent"
package = "transformers"
reported = { transformers = "4.55.4" }
symptoms = [{ raises = "ValueError", match = "is bent" }]
"""
WORKS = f"{ON_THE_CARD}import transformers"


@pytest.fixture
def selftest(repro, index, gpu_host, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    monkeypatch.setattr("repro.runner.doctor.MINORS", ("3.11",))
    monkeypatch.setattr("repro.runner.selftest.SEARCH", replace(SEARCH, first="4.55.4", last="4.56.0"))
    gpu_host.serve_torch()
    for version, code in (("4.55.4", "raise ValueError('it is bent')"), ("4.56.0", "")):
        index.add("transformers", version, code, date="2025-08-22")
    for name in CASES:
        held = 'hold = { torch = "2.5.1" }' if "falcon" in name else ""
        repro.case(held, WORKS, f"cases/{name}.py", ("torch", "transformers"), TABLE)

    def run(status):
        done = repro("selftest", "--cases=cases", "--device=cuda", status=status)
        text = (repro.folder / "repro-selftest.json").read_text()
        assert [private for private in (str(tmp_path), "127.0.0.1", "GPU-", "hf_aaaa", "/srv") if private in text] == []
        return done, json.loads(text)

    return run


def test_the_real_cases_choose_the_gpu():
    assert [name for name in CASES if "torch.cuda.is_available()" not in load_catalog().case(name).script.source] == []


def test_each_step_is_recorded_and_one_that_fails_stops_no_other(repro, gpu_host, selftest):
    gpu_host.insert(B200)
    fails = f"{ON_THE_CARD}raise OSError('/srv/team/model with hf_{'a' * 30}')"
    repro.case("", fails, f"cases/{CASES[2]}.py", ("torch", "transformers"), TABLE)
    done, record = selftest(status=1)
    assert "1 of 5 steps did not end as expected on NVIDIA B200" in done.stdout
    assert [step["as_expected"] for step in record["steps"]] == [True, True, False, True, True]
    assert record["steps"][1]["name"].endswith("--with torch==2.8.0")
    assert record["steps"][2]["detail"] == "other-error: OSError: <path> with <token>"
    assert record["steps"][4]["detail"] == "fixed in 4.56.0"
    assert {probe["facts"]["gpu_used"] for step in record["steps"] for probe in step["probes"]} == {"yes"}
    assert record["gpu"] == {"model": "NVIDIA B200", "driver": "580.82.07", "capability": "10.0"}


def test_without_a_gpu_the_file_says_why(gpu_host, selftest, monkeypatch):
    gpu_host.insert(B200)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    _, record = selftest(status=4)
    assert (record["passed"], "leaves no GPU" in record["fault"]) == (False, True)
