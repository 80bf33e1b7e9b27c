"""The answer to "which exact environment?", as it is stored."""

from datetime import UTC, datetime, timedelta

from pydantic import AwareDatetime

from repro.registry.model.evidence import Environment
from repro.registry.util.value import Value
from repro.runner.index.releases import LIST_LIFETIME

_REFUSAL_LIFETIME = timedelta(days=1)


class Plan(Value):
    cutoff: AwareDatetime
    made: AwareDatetime
    environment: Environment | None = None
    refusal: str = ""
    download_bytes: dict[str, int] = {}
    rung: str | None = None
    """Set where torch came from the ladder, or its rung may be why the plan was refused."""

    @property
    def expired(self) -> bool:
        """The past does not change, but today is not over, and a missing wheel may yet be uploaded."""
        age = datetime.now(UTC) - self.made
        if self.made < self.cutoff:
            return age > LIST_LIFETIME
        return self.environment is None and age > _REFUSAL_LIFETIME
