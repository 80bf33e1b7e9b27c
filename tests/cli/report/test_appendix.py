from repro.cli.report.repeat import rerun
from tests.histories import write_case


def test_the_command_for_others_hides_only_the_scripts_secrets(tmp_path):
    words = ["--pass-env", "HF_TOKEN", "--", "--password", "madeup", "--steps", "2"]
    _, command = rerun("bisect", write_case(tmp_path, "a b"), words)
    assert command.lines == ["repro bisect 'a b.py' --pass-env HF_TOKEN -- --password '<secret>' --steps 2"]
