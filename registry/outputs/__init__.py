"""Comparing what two environments printed and saved, apart from what varies from run to run anyway."""

from repro.registry.outputs.differences import DEFAULT_TOLERANCE, Difference, differences, steadiness_lost
from repro.registry.outputs.lines import STDERR, STDOUT
from repro.registry.outputs.printout import NumberPlace, Printout
