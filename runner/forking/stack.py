"""repro's side of one fork server: which stages of imports it has, and bringing it to those that a job wants."""

import json
from collections.abc import Callable, MutableSet
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, TypeVar

from repro.registry.model import Ending, Evidence
from repro.runner.forking.stages import Preloading, Stage
from repro.runner.probe.job import Job
from repro.runner.probe.orders import Orders
from repro.runner.probe.report import Exit, Written, evidence_from
from repro.runner.probe.scratch import Scratch

Held = TypeVar("Held")
"""What a backend has of an environment while it keeps that from being evicted."""


class Connection(Protocol):
    """To the supervisor of a fork server."""

    @property
    def scratch(self) -> Scratch:
        """The same for all of its probes, since packages note such paths as they are imported."""

    def ask(self, orders: Orders) -> dict[str, Any] | None:
        """None if it has ended."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Forked:
    evidence: Evidence
    answer: dict[str, Any]
    """All that the supervisor said."""


@dataclass(frozen=True)
class _Loaded(Generic[Held]):
    stage: Stage
    needs: dict[str, str | None]
    output: str
    prefix: str
    """Of the environment that it was imported from, which its packages go on importing from."""
    held: Held
    holding: ExitStack


class ForkServer(Generic[Held]):
    """It runs one probe at a time."""

    def __init__(self, connection: Connection, unfit: MutableSet[object]) -> None:
        """`unfit` has the keys of the stages that failed or cannot be forked from, and is shared between servers."""
        self.scratch = connection.scratch
        self.is_closed = False
        self._connection = connection
        self._unfit = unfit
        self._stack: list[_Loaded[Held]] = []

    @property
    def held(self) -> list[Held]:
        return [loaded.held for loaded in self._stack]

    def depth_for(self, wanted: Preloading) -> int:
        """How many of its stages that job can use."""
        usable = [wanted.can_use(loaded.stage, loaded.needs) for loaded in self._stack]
        return [*usable, False].index(False)

    def run(
        self, job: Job, orders: Orders, wanted: Preloading, hold: Callable[[], AbstractContextManager[Held]]
    ) -> Forked | None:
        """None if the job needs a plain process after all. `hold` keeps the job's environment in place."""
        orders = orders | {"site_packages": wanted.layout.site_packages}
        self._drop_above(self.depth_for(wanted))
        for stage in wanted.stages:
            if not self._load(stage, orders, wanted, hold) and not (stage.is_shared and self._stack):
                break
        answer = self._ask(orders) if self._stack else None
        ended = answer and Exit.parse(answer)
        # The server's own memory counts against a container's limit, and what killed the fork may have hit it too.
        if not (answer and ended) or ended.killed_for is Ending.MEMORY or (ended.status == -9 and not ended.killed_for):
            self.close()
            return None
        return Forked(self._evidence(job, ended, Written.decoded(answer), wanted), answer)

    def close(self) -> None:
        if not self.is_closed:
            self.is_closed = True
            self._connection.close()
            self._drop_above(0)

    def _load(
        self, stage: Stage, orders: Orders, wanted: Preloading, hold: Callable[[], AbstractContextManager[Held]]
    ) -> bool:
        """Whether the server has that stage afterwards."""
        done = {statement for loaded in self._stack for statement in loaded.stage.statements}
        if done.issuperset(stage.statements):
            return True
        answer = None if wanted.key(stage) in self._unfit else self._ask(orders | {"statements": stage.statements})
        if answer is None:
            return False
        if not answer["sought"]:
            self._unfit.add(wanted.key(stage))
            return False
        holding, needs = ExitStack(), wanted.needs(stage, answer["sought"])
        held = holding.enter_context(hold())
        self._stack.append(_Loaded(stage, needs, answer["output"], wanted.layout.prefix, held, holding))
        return True

    def _ask(self, orders: Orders) -> dict[str, Any] | None:
        answer = None if self.is_closed else self._connection.ask(orders | {"depth": len(self._stack)})
        if answer is None:
            self.close()
        return answer

    def _drop_above(self, depth: int) -> None:
        while len(self._stack) > depth:
            self._stack.pop().holding.close()

    def _evidence(self, job: Job, ended: Exit, written: Written, wanted: Preloading) -> Evidence:
        """As if the script had imported everything itself, from its own environment."""
        layout = replace(wanted.layout, scratch=str(self.scratch.root))
        output, report = "".join(loaded.output for loaded in self._stack) + ended.output, written.report
        for prefix in {loaded.prefix for loaded in self._stack}:
            output = output.replace(prefix, layout.prefix)
            report = report and report.replace(_in_json(prefix), _in_json(layout.prefix))
        evidence = evidence_from(replace(ended, output=output), written._replace(report=report), layout, job)
        return evidence.model_copy(update={"forked": True})


def _in_json(text: str) -> bytes:
    return json.dumps(text)[1:-1].encode()
