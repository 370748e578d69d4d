"""`deepreview submit`."""

import sys
from pathlib import Path

import click

from deepreview.commands import flags
from deepreview.model.options import Options
from deepreview.problems import UsageError
from deepreview.text.strings import count, decode


@click.command("submit", short_help="Hand in the host reviewer's answer to a task.")
@click.argument("task_id", metavar="ID")
@flags.CACHE_DIR
def command(task_id: str, cache_dir: Path | None) -> None:
    """Take the answer to a task that `review --reviewer host` left waiting, from standard input.

    \b
    Example:
      deepreview submit general--5f0c1d7e9a3b4c6d8e2f1a0b9c8d7e6f < answer.json
      deepreview review --reviewer host
    """
    from deepreview.panel.host import submit
    from deepreview.system.process import OUTPUT_CAP
    from deepreview.workspace import open_cache

    if sys.stdin is None or sys.stdin.isatty():
        raise UsageError("Give the answer on standard input: deepreview submit ID < answer.json")
    _, cache = open_cache(Options(cache_dir=cache_dir))
    content = sys.stdin.buffer.read(OUTPUT_CAP + 1)
    if len(content) > OUTPUT_CAP:
        raise UsageError(f"The answer is over {OUTPUT_CAP // 10**6} MB.")
    answer = submit(cache, task_id, decode(content))
    found = f", with {count(len(answer.findings), 'finding')}" if answer else ""
    print(f"Recorded{found}. Run the same `review` again for the verdict.")
