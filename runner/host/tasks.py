"""Doing work in threads, and again after a passing fault."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TypeVar

from repro.registry.errors import TransientFault
from repro.runner.events import Observer, Remark
from repro.runner.host.process import Stop

_T = TypeVar("_T")
_R = TypeVar("_R")
_RETRY_PAUSES = (0.5, 2.0)


def in_parallel(work: Callable[[_T], _R], items: Iterable[_T], threads: int, stop: Stop) -> Iterator[tuple[_T, _R]]:
    """Yields each item with its result as it finishes."""
    with ThreadPoolExecutor(threads) as pool:
        try:
            futures = {pool.submit(work, item): item for item in items}
            for future in as_completed(futures):
                yield futures[future], future.result()
        except KeyboardInterrupt:
            stop.set()
            raise
        finally:
            # After a fault, the probes that are already running may finish and be stored.
            try:
                pool.shutdown(cancel_futures=True)
            except KeyboardInterrupt:
                stop.set()
                raise


def retrying(work: Callable[[], _R], stop: Stop, observer: Observer) -> _R:
    for pause in _RETRY_PAUSES:
        try:
            return work()
        except TransientFault as fault:
            stop.check()
            observer(Remark(f"{fault.message.splitlines()[0]} Trying again.", warning=True))
            stop.wait(pause)
    return work()
