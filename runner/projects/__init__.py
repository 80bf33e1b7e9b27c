"""A command in a project as a target: a snapshot of its working tree, installed as if editable."""

from repro.runner.projects.mistakes import mistake_in, swallowed_error
from repro.runner.projects.naming import asked_for
from repro.runner.projects.notebook import NotebookCommand
from repro.runner.projects.target import CommandTarget, ProjectCommand, command_target

__all__ = [
    "CommandTarget",
    "NotebookCommand",
    "ProjectCommand",
    "asked_for",
    "command_target",
    "mistake_in",
    "swallowed_error",
]
