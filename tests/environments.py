"""The texts of stated_vectors.toml."""

import tomllib
from pathlib import Path

ENVIRONMENTS = tomllib.loads(Path(__file__).with_name("stated_vectors.toml").read_text("utf-8"))["environments"]
READABLE = {name: vector for name, vector in ENVIRONMENTS.items() if "refused" not in vector}
REFUSED = {name: vector for name, vector in ENVIRONMENTS.items() if "refused" in vector}


def expected_of(vector):
    return vector["packages"], vector.get("python"), vector.get("in_doubt", [])
