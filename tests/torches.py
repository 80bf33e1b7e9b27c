"""A made-up torch that tells whether a probe is a fork."""

COUNTED_TORCH = """
import importlib.util, os, random, types
import numpy
print("torch is loading")
imported_by, state, has_optree = os.getpid(), [], bool(importlib.util.find_spec("optree"))
os.makedirs(cache := os.path.expanduser("~/cache"), exist_ok=True)
default_generator = types.SimpleNamespace(value=0, seed=lambda: setattr(default_generator, "value", random.random()))
def is_fork():
    return imported_by != os.getpid()
def fail():
    raise RuntimeError("inside " + numpy.__file__)
"""


def add_torch(index, version="2.5.1", code=COUNTED_TORCH):
    index.add("numpy", "1.0")
    index.add("torch", version, code, requires=["numpy"])
