# /// script
# requires-python = ">=3.9"
# dependencies = ["huggingface-hub"]
#
# [tool.repro]
# title = "The huggingface-cli command is not found, or no longer works"
# source = "https://github.com/tenstorrent/tt-inference-server/pull/1028"
# package = "huggingface-hub"
# range = ">=0.20.3"
# reported = { huggingface-hub = "1.0.1" }
# expect = "bug"
# concerns = ["'huggingface-cli'"]
# kind = "breaking-change"
# cause = """The command was renamed hf. The old name was first removed, and later came back as a stub that only \
#   says so and fails. It is mostly called from shell scripts and Dockerfiles, which check --code does not read."""
# departures = ["The script asks for the help of the download command, and downloads nothing."]
# symptoms = [
#   { match = "huggingface-cli: (command )?not found" },
#   { match = "huggingface-cli`? is deprecated and no longer works" },
# ]
#
# [tool.repro.workarounds.hf]
# description = "Call hf. Some subcommands have moved too: login is now auth login."
# code = "hf download"
# instead_of = "huggingface-cli download"
# ///
"""Setup scripts, Dockerfiles and CI jobs fetch models with huggingface-cli download."""

import os
import subprocess
import sys
import sysconfig

program = "hf" if sys.argv[1:] == ["hf"] else "huggingface-cli"

# Only this environment's commands count, and not a copy that the machine has elsewhere.
only_here = {**os.environ, "PATH": sysconfig.get_path("scripts")}
sys.exit(subprocess.run(f"{program} download --help", shell=True, env=only_here, check=False).returncode)
