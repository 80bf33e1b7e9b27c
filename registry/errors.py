"""Every error that repro raises on purpose."""


class ReproError(Exception):
    """Names a cause and, where there is one, the remedy."""

    def __init__(self, message: str, remedy: str | None = None) -> None:
        super().__init__(message, remedy)
        self.message = message
        self.remedy = remedy

    def __str__(self) -> str:
        return self.message


class InputError(ReproError):
    """Bad usage or a bad file."""


class Inconclusive(ReproError):
    """What was measured does not support an answer."""


class HostFault(ReproError):
    """A fault of the network, disk, engine or worker. It says nothing about a release, so it is never stored."""


class TransientFault(HostFault):
    """A fault that may well be gone on a second try."""


class HostOutOfMemory(TransientFault):
    """A probe was killed below its own limit, because the whole host was short of memory."""
