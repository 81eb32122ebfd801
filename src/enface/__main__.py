"""Lets `python -m enface` stand for `enface`."""

from enface.cli.main import app

app(prog_name="enface")
