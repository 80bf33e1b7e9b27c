"""Using a backend directly, for what no command shows."""

from contextlib import contextmanager

from repro.registry.filesystem import Home
from repro.registry.model.evidence import Limits
from repro.registry.model.key import Environment
from repro.registry.model.script import Script
from repro.runner.backends.choice import Where, open_backend
from repro.runner.events import ignore
from repro.runner.host.process import Stop
from repro.runner.index.settings import discover_indexes
from repro.runner.probe.job import Job
from repro.runner.sources.archive import Archive
from tests.index import wheel


@contextmanager
def opened(**where):
    stop = Stop()
    backend = open_backend(Where(**where), Home.locate(), discover_indexes(), stop, ignore)
    try:
        yield backend
    finally:
        stop.set()
        backend.close()


def job_of(code, packages=None, files=None, sources=None, seconds=60, memory=2**30, **more):
    environment = Environment(python="3.11", packages=packages or {}, sources=sources or {})
    return Job(
        Script("script.py", code, files or {}), environment, Limits(seconds=seconds, memory_bytes=memory), **more
    )


def job_with_archive(folder):
    filename, content = wheel("gadget", "0.1", {"gadget.py": "print('from a file')"})
    (folder / filename).write_bytes(content)
    archive = Archive("gadget", "commit abc", folder / filename)
    return job_of("import gadget", {"gadget": "0.1"}, sources={"gadget": archive.source}, archives=[archive])
