"""Loaded into a probe as `sitecustomize`, to report its exceptions, its imports and its use of a GPU.

The script itself runs as plain `python script.py`. This file runs on every Python from 3.6 on, imports only what
the interpreter has loaded already until the script has ended, and replaces none of the script's own hooks.
"""

import _thread
import atexit
import faulthandler
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import threading
    from typing import NoReturn

MAX_CHAIN = 8
MAX_FRAMES = 6
MAX_MESSAGE = 4000
MAX_CHAINS = 8
OTHER_GPU_LIBRARIES = ("jax", "cupy", "onnxruntime", "tensorflow", "numba.cuda", "pycuda", "ctranslate2", "llama_cpp")

thread_errors: "list[BaseException]" = []


def install() -> None:
    folder = os.path.dirname(__file__)
    # Child processes and the script itself are to see nothing of this hook, unless one of them may use a GPU.
    paths = [path for path in os.environ.pop("PYTHONPATH", "").split(os.pathsep) if path and path != folder]
    gpu_use = os.environ.get("REPRO_GPU_USE")
    if gpu_use:
        paths.insert(0, folder)
    if paths:
        os.environ["PYTHONPATH"] = os.pathsep.join(paths)
    sys.path[:] = [path for path in sys.path if path != folder]
    if "REPRO_REPORT" in os.environ:
        script_folder = os.environ.get("REPRO_PROJECT") or os.getcwd()
        atexit.register(write_report, os.environ.pop("REPRO_REPORT"), script_folder, os.getpid())
        faulthandler.enable()
        watch_threads()
    if gpu_use:
        GpuWatch(gpu_use).start()
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = this


def watch_threads() -> None:
    """Wraps the default hook for threads. Before Python 3.8 there is none, and only the output tells of their end."""
    # `threading` takes its default from `_thread` when it is first imported.
    owner, name = (sys.modules["threading"], "excepthook") if "threading" in sys.modules else (_thread, "_excepthook")
    default = getattr(owner, name, None)
    if default is None:
        return

    def record(death: "threading.ExceptHookArgs") -> None:
        if isinstance(death.exc_value, Exception) and len(thread_errors) < MAX_CHAINS:
            thread_errors.append(death.exc_value)
        default(death)

    setattr(owner, name, record)


class GpuWatch:
    """Notes when torch starts CUDA, since a crash runs no exit hook, and at exit whether work was done."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.is_waiting = True

    def start(self) -> None:
        atexit.register(self.conclude)
        leave = os._exit

        def conclude_and_leave(status: int) -> "NoReturn":
            self.conclude()
            leave(status)

        os._exit = conclude_and_leave  # As a worker that multiprocessing has forked ends.
        self.find_spec("")  # A fork server has imported torch already.
        if self.is_waiting:
            sys.meta_path.insert(0, self)

    def conclude(self) -> None:
        self.note("used" if has_used_gpu() else "idle")

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """It finds nothing. Each import is a chance to see that torch has arrived."""
        cuda = sys.modules.get("torch.cuda") if self.is_waiting else None
        when_cuda_starts, lock = getattr(cuda, "_lazy_call", None), getattr(cuda, "_initialization_lock", None)
        # That function takes the lock, and may itself be what is importing.
        if when_cuda_starts and not (lock and lock.locked()):
            self.is_waiting = False
            when_cuda_starts(lambda: self.note("started"))

    def note(self, state: str) -> None:
        try:
            with open(self.path, "a") as notes:
                notes.write(f"{os.getpid()} {state}\n")
        except OSError:  # A child may run as another user.
            return


def has_used_gpu() -> bool:
    # torch opens a context merely to choose a device, so beside torch a context tells only of another library.
    may_be_torchs = "torch.cuda" in sys.modules and not any(name in sys.modules for name in OTHER_GPU_LIBRARIES)
    return torch_has_allocated() or (not may_be_torchs and has_cuda_context())


def torch_has_allocated() -> bool:
    """Merely importing bitsandbytes starts CUDA, to ask what the card is."""
    cuda = sys.modules.get("torch.cuda")
    is_started = False
    try:
        is_started = bool(cuda and cuda.is_initialized())
        # A script may reset the peak, and not every allocator counts.
        return bool(cuda and is_started and (gpu_memory_peak() or cuda.memory_stats()["allocation.all.allocated"]))
    except Exception:  # The script may have died of a fault of the GPU.
        return is_started


def has_cuda_context() -> bool:
    """Asks the driver, if it is loaded, for the sake of JAX, CuPy, ONNX Runtime and the like."""
    try:
        import ctypes

        driver = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
        flags, active = ctypes.c_uint(), ctypes.c_int()
        failed = driver.cuDevicePrimaryCtxGetState(0, ctypes.byref(flags), ctypes.byref(active))
    except Exception:
        return False
    return not failed and bool(active.value)


def write_report(path: str, script_folder: str, pid: int) -> None:
    if os.getpid() != pid:
        return
    gpu_memory = gpu_memory_peak()
    imports = {name: origin(module) for name, module in list(sys.modules.items()) if "." not in name}
    # A file beside the script may be named like a module of the standard library.
    sys.path[:] = [entry for entry in sys.path if entry and not entry.startswith(script_folder)]
    for name, file in imports.items():
        if file.startswith(script_folder) and name != "__main__":
            del sys.modules[name]
    # The standard library's own bytecode is there already.
    sys.pycache_prefix = None
    import json

    error = getattr(sys, "last_value", None)
    report = {
        "python": sys.version.split()[0],
        "gpu_memory": gpu_memory,
        "imports": {name: file for name, file in imports.items() if file},
        "exceptions": chain(error, script_folder),
        "grouped_exceptions": [chain(member, script_folder) for member in members(error)[1 : MAX_CHAINS + 1]],
        "thread_exceptions": [chain(death, script_folder) for death in thread_errors],
    }
    with open(path, "w") as out:
        json.dump(report, out)


def gpu_memory_peak() -> int:
    cuda = sys.modules.get("torch.cuda")
    try:
        is_used = cuda and cuda.is_initialized()
        return sum(map(cuda.max_memory_allocated, range(cuda.device_count()))) if cuda and is_used else 0
    except Exception:  # The script may have died of a fault of the GPU.
        return 0


def origin(module: object) -> str:
    try:
        # Not getattr: a lazy module would import on being asked.
        file = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return ""
    return file if isinstance(file, str) else ""


def chain(error: "BaseException | None", script_folder: str) -> "list[dict[str, object]]":
    links: list[dict[str, object]] = []
    link = None
    while error is not None and len(links) < MAX_CHAIN:
        links.append(dict(describe(error, script_folder), link=link))
        grouped = error.exceptions if "BaseExceptionGroup" in class_names(error) else ()  # type: ignore[attr-defined]
        if grouped or error.__cause__ is not None:
            error, link = grouped[0] if grouped else error.__cause__, "cause"
        else:
            error, link = None if error.__suppress_context__ else error.__context__, "context"
    return links


def members(error: "BaseException | None") -> "list[BaseException]":
    """The exceptions in a group, with groups inside it opened too."""
    if error is None:
        return []
    if "BaseExceptionGroup" not in class_names(error):
        return [error]
    return [member for inner in error.exceptions for member in members(inner)]  # type: ignore[attr-defined]


def class_names(error: BaseException) -> "list[str]":
    return [base.__name__ for base in type(error).__mro__[:-1]]


def describe(error: BaseException, script_folder: str) -> "dict[str, object]":
    frames = []
    statements = []
    results: list[object] = []
    trace = error.__traceback__
    while trace is not None:
        code, line = trace.tb_frame.f_code, trace.tb_lineno or 0
        module = str(trace.tb_frame.f_globals.get("__name__", ""))
        frames.append({"file": code.co_filename, "line": line, "function": code.co_name, "module": module})
        # Comprehensions have frames of their own only before Python 3.12.
        if code.co_filename.startswith(script_folder) and not code.co_name.endswith("comp>"):
            statements.append((code.co_filename, line))
        if trace.tb_next is None:
            results = results_in_use(trace.tb_frame.f_locals, code.co_filename, line)
        trace = trace.tb_next
    try:
        message = str(error)
    except Exception:
        message = "<unprintable>"
    return {
        "types": class_names(error),
        "message": both_ends(message),
        "child_output": child_output([error, *results]),
        "frames": frames[-MAX_FRAMES:],
        "statements": [statement_at(file, line) for file, line in statements[-MAX_FRAMES:]],
    }


def both_ends(text: str) -> str:
    """A traceback in a message names its error last. The end begins with a whole line, so as to split no secret."""
    if len(text) <= 2 * MAX_MESSAGE:
        return text
    return text[:MAX_MESSAGE] + "\n[\u2026 trimmed \u2026]\n" + text[-MAX_MESSAGE:].partition("\n")[2]


def results_in_use(variables: "dict[str, object]", file: str, line: int) -> "list[object]":
    """The variables that the lines around a `raise` treat as a child's result. Any other child is beside the point."""
    import linecache
    import re

    nearby = "".join(linecache.getline(file, number) for number in range(line - 3, line + 3))
    return [variables.get(name) for name in re.findall(r"(\w+)\.(?:returncode|stderr|stdout)", nearby)]


def child_output(candidates: "list[object]") -> str:
    """What was captured from a failed child: by the exception itself, or by a result beside the line that raised."""
    subprocess = sys.modules.get("subprocess")
    kinds = tuple(getattr(subprocess, name, ()) for name in ("CalledProcessError", "CompletedProcess"))
    for candidate in candidates:
        # Not isinstance: a lazy object would load on being asked for its class.
        if issubclass(type(candidate), kinds) and getattr(candidate, "returncode", None):
            streams = [getattr(candidate, name, None) or "" for name in ("stdout", "stderr")]
            texts = [text.decode(errors="replace") if isinstance(text, bytes) else str(text) for text in streams]
            return both_ends("\n".join(texts).strip())
    return ""


def statement_at(file: str, line: int) -> str:
    """The whole statement, since Pythons differ in which line of a long one they blame."""
    import ast
    import tokenize

    try:
        with tokenize.open(file) as opened:
            source = opened.read()
        starts = [node.lineno for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]
        lines = iter(source.split("\n")[max(start for start in starts if start <= line) - 1 :])
        taken: list[str] = []

        def next_line() -> str:
            taken.append(next(lines).strip())
            return taken[-1] + "\n"

        for token in tokenize.generate_tokens(next_line):
            if token.type == tokenize.NEWLINE:
                break
    except (OSError, SyntaxError, ValueError, tokenize.TokenError):
        return ""
    return " ".join(taken)[:300]


if __name__ == "sitecustomize" and ("REPRO_REPORT" in os.environ or "REPRO_GPU_USE" in os.environ):
    install()
