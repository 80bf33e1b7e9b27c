"""This machine: its processes, limits, GPUs and platform."""
