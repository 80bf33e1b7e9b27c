"""Starts supervisors by forking, since a new interpreter would cost each probe more than all else that repro does.

Its standard input is a socket. Each message brings two pipes, which become a new supervisor's standard streams. It ends
when repro closes the socket, or dies.
"""

import os
import signal
import socket
import sys
from contextlib import suppress
from typing import NoReturn

from repro.runner.probe import process_tree, supervisor  # noqa: F401  Imported here once, for every fork.


def serve(requests: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, _reap)
    while pipes := socket.recv_fds(requests, 1, 2)[1]:
        if os.fork() == 0:
            _become_supervisor(*pipes)
        for pipe in pipes:
            os.close(pipe)


def _reap(*_: object) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _become_supervisor(lifeline: int, answers: int) -> NoReturn:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.setsid()
        for stream, pipe in enumerate((lifeline, answers, answers)):
            os.dup2(pipe, stream)
        os.close(lifeline)
        os.close(answers)
        supervisor.main()
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(0)


if __name__ == "__main__":
    serve(socket.socket(fileno=0))
