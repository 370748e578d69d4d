"""`deepreview pass`."""

from pathlib import Path

import click

from deepreview.commands import flags
from deepreview.model.options import Options
from deepreview.text.strings import count


@click.command("pass", short_help="Record that planned tasks passed.")
@click.argument("task_ids", nargs=-1, required=True, metavar="ID...")
@flags.CACHE_DIR
def command(task_ids: tuple[str, ...], cache_dir: Path | None) -> None:
    """Record that tasks from `plan` passed, so that `plan` skips them until their inputs change.

    `review` takes no notice of these passes, since the author of a change can record them.

    \b
    Example:
      deepreview pass style--cart.py--5f0c1d7e9a3b4c6d8e2f1a0b9c8d7e6f
    """
    from deepreview.tasks.handoff import record_passes

    record_passes(Options(cache_dir=cache_dir), task_ids)
    print(f"{count(len(set(task_ids)), 'task')} passed.")
