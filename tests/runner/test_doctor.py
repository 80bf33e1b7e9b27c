import gc

import pytest

from tests.gpus import K80, RTX_5090


@pytest.fixture
def doctor(repro, index, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr("repro.runner.doctor.MINORS", ("3.11",))
    index.add("packaging", "1.0")

    def run(*options, status):
        findings = repro("doctor", "--json", *options, status=status).json["findings"]
        assert all(finding["remedy"] for finding in findings if finding["health"] != "ok")
        return {finding["subject"]: finding["health"] for finding in findings}

    yield run
    gc.collect()


def test_what_is_not_needed_is_only_noted(doctor):
    health = doctor(status=0)
    assert [health[subject] for subject in ("uv", "index", "Docker", "GPUs")] == ["ok", "ok", "note", "note"]


def test_what_was_asked_for_is_a_problem(doctor):
    assert doctor("--backend", "docker", status=4)["Docker"] == "problem"
    assert doctor("--device", "cuda", status=4)["GPUs"] == "problem"


def test_one_problem_hides_no_other(doctor, index, monkeypatch):
    index.status = 403
    monkeypatch.setenv("REPRO_DISK_BUDGET", "plenty")
    health = doctor(status=4)
    assert (health["index"], health["disk"]) == ("problem", "problem")


def test_without_an_engine_nothing_falls_back(doctor, repro):
    assert "No Docker engine answers" in repro("run", repro.script("pass"), "--backend", "docker", status=4).stderr
    assert "No Docker engine answers" in repro("gc", "--docker", status=4).stderr


def test_it_says_which_rungs_the_card_can_use(doctor, repro, gpu_host, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    gpu_host.insert(RTX_5090)
    said = repro("doctor", "--device", "cuda").stdout
    assert "can use torch 2.8.0\n" in said
    assert "Not torch 2.13.0: its CUDA 13.0 needs driver 580" in said
    gpu_host.insert(RTX_5090, cuda="13.0")
    assert "can use torch 2.8.0, 2.13.0\n" in repro("doctor", "--device", "cuda").stdout
    gpu_host.insert(K80)
    assert doctor("--device", "cuda", status=4)["ladder"] == "problem"
