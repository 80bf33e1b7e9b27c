import pytest

from repro.registry.errors import InputError
from repro.registry.stated import parse_environment, read_environment
from tests.environments import READABLE, REFUSED, expected_of


@pytest.mark.parametrize("name", READABLE)
def test_every_format_is_read_however_it_was_saved(tmp_path, name):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le"):
        (tmp_path / "env").write_bytes(READABLE[name]["text"].replace("\n", "\r\n").encode(encoding))
        stated = read_environment(tmp_path / "env")
        in_doubt = [line.package or "" for line in stated.uncertain]
        assert (stated.packages, stated.python, in_doubt) == expected_of(READABLE[name]), encoding


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_is_refused(name):
    with pytest.raises(InputError, match=REFUSED[name]["refused"]):
        parse_environment(REFUSED[name]["text"])
