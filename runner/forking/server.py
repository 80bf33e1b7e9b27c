"""The fork server. It runs in an environment's own Python, from 3.6 on, and imports nothing of repro.

It forks for each line of orders. The child either runs a script, or imports some packages and takes over as the
server until it is told to leave. So the server is a stack of processes, of which only the top one reads.
"""

import atexit
import gc
import json
import os
import site
import sys
from importlib import import_module, invalidate_caches
from importlib.machinery import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    Orders = dict[str, Any]


class Lookups:
    """Notes each top-level module that is sought. That an optional one was absent shapes a package too."""

    names: "set[str]" = set()

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> None:
        if path is None:
            cls.names.add(name)


class Server:
    def __init__(self, channel: int) -> None:
        self.channel = channel
        os.set_inheritable(channel, False)
        self.lines = open(channel, "rb")  # noqa: SIM115  # It lasts as long as the process.
        self.site_packages = ""
        self.descriptors = os.listdir("/proc/self/fd")

    def serve(self) -> "NoReturn":
        gc.disable()  # Imports make little garbage, and looking for it takes a quarter of their time.
        sys.meta_path.insert(0, Lookups)
        while True:
            orders = json.loads(self.lines.readline() or b"null")
            if orders is None:
                os._exit(0)
            pid = os.fork()
            if pid:
                _, status, usage = os.wait4(pid, 0)
                code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
                self.say(ended=pid, status=code, peak=usage.ru_maxrss * 1024)
                continue
            self.enter(orders)
            if "statements" in orders:
                self.preload(orders["statements"])
            else:
                self.lines.close()
                run_script(orders)

    def say(self, **message: object) -> None:
        data = json.dumps(message).encode() + b"\n"
        while data:
            data = data[os.write(self.channel, data) :]

    def enter(self, orders: "Orders") -> None:
        """Makes this process look as if the orders' own interpreter had just started."""
        packages = orders["site_packages"]
        if self.site_packages and path_files(packages) != path_files(self.site_packages):
            os._exit(1)  # Those act only when Python starts.
        os.setsid()
        write_to(orders["output"])
        os.chdir(orders["folder"])
        # What the imports so far have made of the variables and the path is kept.
        old, new = os.environ["VIRTUAL_ENV"], orders["variables"]["VIRTUAL_ENV"]
        os.environ.update({name: value.replace(old, new) for name, value in os.environ.items()})
        moved = {self.site_packages: packages, "": orders["folder"]}
        sys.path[:] = [moved.get(path, path) for path in sys.path]
        self.site_packages = packages
        sys.executable, *sys.argv = orders["command"]
        sys.prefix = sys.exec_prefix = new
        site.PREFIXES[:] = [sys.prefix]  # type: ignore[attr-defined, unused-ignore]
        invalidate_caches()
        self.say(started=os.getpid())

    def preload(self, statements: "list[str]") -> None:
        try:
            exec("\n".join(statements), {"__name__": "__main__"})
        except BaseException:
            os._exit(1)
        write_to(os.devnull)
        if not self.is_fit_to_fork():
            os._exit(1)
        getattr(gc, "freeze", int)()  # Otherwise each probe's collector would copy every page.
        self.say(sought=sorted(Lookups.names.union(name.partition(".")[0] for name in list(sys.modules))))

    def is_fit_to_fork(self) -> bool:
        """A fork loses all other threads, and shares each open file. A CUDA context has both."""
        # OpenBLAS ends its threads at the first fork, and starts them again when they are needed.
        pid = os.fork()
        if not pid:
            os._exit(0)
        os.waitpid(pid, 0)
        return len(os.listdir("/proc/self/task")) == 1 and os.listdir("/proc/self/fd") == self.descriptors


def path_files(site_packages: str) -> "set[str]":
    return {name for name in os.listdir(site_packages) if name.endswith(".pth")}


def write_to(path: str) -> None:
    flush()
    descriptor = os.open(path, os.O_WRONLY)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    os.close(descriptor)


def flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        if stream and not getattr(stream, "closed", False):
            stream.flush()


def run_script(orders: "Orders") -> "NoReturn":
    status = 1
    try:
        sys.meta_path.remove(Lookups)
        gc.enable()
        reseed()
        if "multiprocessing.spawn" in sys.modules:
            sys.modules["multiprocessing.spawn"].set_executable(sys.executable)
        os.environ.update(orders["hook"])
        sys.path.insert(0, orders["hook"]["PYTHONPATH"])
        sys.modules.pop("sitecustomize", None)
        import_module("sitecustomize")
        status = run_as_main(sys.argv[0])
        # The end of an interpreter, less the freeing of every object, which takes longer than most scripts.
        if "threading" in sys.modules:
            sys.modules["threading"]._shutdown()
        atexit._run_exitfuncs()
        flush()
    finally:
        os._exit(status)


def reseed() -> None:
    """Python reseeds `random` in a fork itself, from 3.7 on."""
    for module, generator in (("random", ""), ("numpy.random", ""), ("torch", "default_generator")):
        owner = sys.modules.get(module)
        seed = getattr(getattr(owner, generator, None) if generator else owner, "seed", None)
        if seed:
            seed()


def run_as_main(path: str) -> int:
    names = vars(sys.modules["__main__"])
    names.update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    try:
        with open(path, "rb") as script:
            source = script.read()
        exec(compile(source, path, "exec", dont_inherit=True), names)
    except SystemExit as leaving:
        if leaving.code is None or isinstance(leaving.code, int):
            return (leaving.code or 0) & 0xFF
        sys.stderr.write(f"{leaving.code}\n")
        return 1
    except BaseException as error:
        trace = error.__traceback__ and error.__traceback__.tb_next
        sys.last_value = error.with_traceback(trace)
        sys.excepthook(type(error), error, trace)
        return 1
    return 0


if __name__ == "fork_server":
    Server(int(sys.argv[1])).serve()
