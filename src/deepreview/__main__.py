"""`python -m deepreview`."""

from deepreview.cli.main import run

run()
