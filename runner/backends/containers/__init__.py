"""Probes in Docker containers. `installer` and `inside` run in the containers; the rest runs beside the user."""
