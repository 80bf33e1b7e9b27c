"""Runs in a container, and says what kind of host that is."""

import json
import sys

from repro.runner.host import machine

if __name__ == "__main__":
    facts = [machine.platform_name(), machine.processor_name(), machine.parallel_probes(), machine.allowed_memory()]
    sys.stdout.write(json.dumps(facts) + "\n")
