"""Which workers there are, what each offers, and which are free.

Dask would wait for ever for a worker that cannot exist, and cannot be told to prefer one with a warm environment
without making a GPU optional. So the choice is made here.
"""

import os
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from distributed import Client, Future

from repro.registry.errors import HostFault, InputError, ReproError
from repro.registry.model import Host
from repro.runner.backends.cluster.worker import Offer, open_for_client
from repro.runner.backends.direct import Where
from repro.runner.backends.own_code import own_digest
from repro.runner.events import Observer, Remark
from repro.runner.host.gpus import Card
from repro.runner.host.process import Stop
from repro.runner.index.settings import IndexSettings

SAME_VERSION = "The scheduler and every worker need the same version of repro, with its `cluster` extra."
_DEFAULT_WAIT_SECONDS = 60.0
_STRAGGLER_SECONDS = 15
_LOOK_SECONDS = 0.25


@dataclass
class Member:
    address: str
    name: str
    declared_seats: int
    opening: "Future[Offer | ReproError]"
    answer: Offer | ReproError | None = None
    busy: int = 0
    gone: bool = False
    packages_seen: set[tuple[str, str]] = field(default_factory=set)

    @property
    def seats(self) -> int:
        return min(self.declared_seats, self.answer.capacity) if isinstance(self.answer, Offer) else 0


class Roster:
    def __init__(self, client: Client, where: Where, settings: IndexSettings, stop: Stop, observer: Observer) -> None:
        self._client = client
        self._where = where
        self._settings = settings
        self._stop = stop
        self._observer = observer
        self._patience = _configured_wait()
        self._members: dict[str, Member] = {}
        self._looked = -_LOOK_SECONDS
        self._lock = threading.RLock()
        self._topic = f"repro-{uuid.uuid4().hex}"
        client.subscribe_topic(self._topic, lambda event: observer(Remark(f"On a worker: {event[1]}")))
        self._kind: Host | None = None
        self.card: Card | None = None
        self.host = self._kind = self._choose_host()
        # Of the least of the workers, so that neither a probe's limit nor its torch depends on where it lands.
        offers = [ready.answer for ready in self._usable() if isinstance(ready.answer, Offer)]
        self.memory_bytes = min(offer.memory_bytes for offer in offers)
        cards = [offer.card for offer in offers if offer.card]
        self.card = min(cards, key=lambda card: card.newest_cuda, default=None)

    def seats(self) -> int:
        self.refresh()
        with self._lock:
            return max(1, sum(member.seats for member in self._usable()))

    @contextmanager
    def seat(self, packages: Mapping[str, str], download_bytes: Mapping[str, int]) -> Iterator[Member]:
        """On the free worker that has the least to download."""

        def cost(member: Member) -> tuple[int, int]:
            missing = packages.items() - member.packages_seen
            return sum(download_bytes.get(name, 1) for name, _ in missing), member.busy

        def take() -> Member | None:
            with self._lock:
                member = min((free for free in self._usable() if free.busy < free.seats), key=cost, default=None)
                if member:
                    member.busy += 1
                    member.packages_seen.update(packages.items())
                return member

        waiting = self._waiting()
        while True:
            next(waiting)
            if member := take():
                break
        try:
            yield member
        finally:
            with self._lock:
                member.busy -= 1

    def refresh(self) -> None:
        with self._lock:
            if self._client.status != "running":
                raise lost_scheduler()
            if time.monotonic() - self._looked > _LOOK_SECONDS:
                self._take_attendance()
                self._looked = time.monotonic()
            for member in self._members.values():
                if member.answer is None and member.opening.done():
                    member.answer = _answer_of(member)

    def _take_attendance(self) -> None:
        try:
            present = self._client.scheduler_info(n_workers=-1)["workers"]
        except (OSError, KeyError) as error:
            raise lost_scheduler() from error
        for address in self._members.keys() - present.keys():
            member = self._members.pop(address)
            member.gone = True
            member.opening.cancel()
        for address in sorted(present.keys() - self._members.keys()):
            if seats := self._declared_seats(present[address]):
                key, where = f"repro-open-{uuid.uuid4().hex}", replace(self._where, scheduler=None)
                arguments = (self._topic, own_digest(), where, self._settings)
                opening = self._client.submit(open_for_client, *arguments, key=key, workers=[address], pure=False)
                self._members[address] = Member(address, str(present[address]["name"]), seats, opening)

    def _declared_seats(self, worker: Mapping[str, Any]) -> int:
        threads = int(worker["nthreads"])
        return min(threads, int(worker["resources"].get("GPU", 0))) if self._where.device == "cuda" else threads

    def _usable(self) -> list[Member]:
        return [
            member
            for member in self._members.values()
            if isinstance(member.answer, Offer) and self._suits(member.answer)
        ]

    def _suits(self, offer: Offer) -> bool:
        """A worker that joins later with an older driver could not run the torch that was chosen."""
        is_behind = self.card and offer.card and offer.card.newest_cuda < self.card.newest_cuda
        return self._kind in (None, offer.host) and not is_behind

    def _waiting(self) -> Iterator[None]:
        """Yields after each look at the cluster. Raises once it has had no worker for us for too long."""
        since, announced = time.monotonic(), False
        while True:
            self._stop.check()
            self.refresh()
            with self._lock:
                members = list(self._members.values())
                hopeful = bool(self._usable()) or any(member.answer is None for member in members)
            faults = [(member, member.answer) for member in members if isinstance(member.answer, ReproError)]
            if hopeful:
                since = time.monotonic()
            elif faults and len(faults) == len(members):
                member, fault = faults[0]
                raise HostFault(f"No worker can run probes. Worker {member.name}: {fault.message}", fault.remedy)
            elif time.monotonic() - since >= self._patience:
                raise self._nobody()
            elif not announced:
                announced = True
                self._observer(Remark(f"{self._nobody().message} Waiting up to {self._patience:g} s."))
            yield
            self._stop.wait(0.05)

    def _nobody(self) -> HostFault:
        how = f"dask worker {self._where.scheduler}" + (" --resources GPU=1" if self._where.device == "cuda" else "")
        which = "of the kind that this session uses" if self._kind else "for probes"
        return HostFault(
            f"The cluster has no worker {'that declares a GPU' if self._where.device == 'cuda' else which}.",
            f"Start one with `{how}`, or wait longer with REPRO_CLUSTER_WAIT=SECONDS.",
        )

    def _choose_host(self) -> Host:
        """The kind with the most seats. Results from unlike hosts must not meet in one search."""
        first_offer = None
        for _ in self._waiting():
            if self._usable():
                first_offer = first_offer or time.monotonic()
                answered = all(member.answer is not None for member in self._members.values())
                if answered or time.monotonic() - first_offer > _STRAGGLER_SECONDS:
                    break
        seats: Counter[Host] = Counter()
        for member in self._members.values():
            if isinstance(member.answer, Offer):
                seats[member.answer.host] += member.seats
            elif member.answer is not None:
                self._observer(Remark(f"Leaving out worker {member.name}: {member.answer.message}", warning=True))
        host = min(seats, key=lambda host: (-seats[host], host.digest))
        others = f" Leaving out {len(seats) - 1} other kind(s) of host." if len(seats) > 1 else ""
        self._observer(
            Remark(f"Using the cluster's {host.platform} workers with {host.processor}, {seats[host]} at once.{others}")
        )
        return host


def lost_scheduler() -> HostFault:
    return HostFault("The connection to the scheduler was lost.", f"Run again to resume. {SAME_VERSION}")


def _answer_of(member: Member) -> Offer | ReproError | None:
    try:
        return member.opening.result(timeout=5)
    except TimeoutError:  # It died a moment ago.
        return None
    except Exception as error:
        return HostFault(f"It cannot load repro ({type(error).__name__}: {error}).", SAME_VERSION)


def _configured_wait() -> float:
    given = os.environ.get("REPRO_CLUSTER_WAIT") or _DEFAULT_WAIT_SECONDS
    with suppress(ValueError):
        if float(given) >= 0:
            return float(given)
    raise InputError(f"REPRO_CLUSTER_WAIT={given!r} is not a number of seconds.")
