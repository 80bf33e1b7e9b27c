"""From a recipe and a release to an exact environment of its time."""

from repro.runner.planning.ladder import COMPANIONS, OWN_TORCH_REMEDY, RUNGS, Ladder, is_part_of_torch
from repro.runner.planning.plan import NotStored, Plan, Refused, Resolved
from repro.runner.planning.planner import Planner
from repro.runner.planning.request import Request
from repro.runner.planning.resolver import Resolver
