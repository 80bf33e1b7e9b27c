"""The base of every value that is stored, exported or read from a case."""

import hashlib
import json
from typing import Any

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def plain(self) -> dict[str, Any]:
        """As JSON data. Defaults are left out, so that a field added later changes no digest."""
        return self.model_dump(mode="json", exclude_defaults=True)

    @property
    def digest(self) -> str:
        return digest_of(self.plain())


def canonical_json(data: object) -> str:
    return json.dumps(data, sort_keys=True, separators=(",", ":"))


def digest_of(data: object) -> str:
    return hashlib.sha256(canonical_json(data).encode()).hexdigest()[:24]
