"""The first process of a fork server's container."""

from repro.runner.backends.containers.inside import run
from repro.runner.forking.supervising import serve

if __name__ == "__main__":
    serve(run)
