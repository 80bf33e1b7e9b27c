"""A report for programs."""

import json

import click

from repro.cli.report.model import Report


def write(report: Report) -> None:
    click.echo(json.dumps(report.data, indent=2))
