"""`deepreview dismiss`."""

import click

from deepreview.dismiss import dismiss
from deepreview.model.options import Options
from deepreview.policy.dismissals import DISMISSALS
from deepreview.text.strings import one_line, without_log_commands


@click.command("dismiss", short_help="Stop findings from counting.")
@click.argument("finding_ids", nargs=-1, required=True, metavar="FINDING...")
@click.option("--reason", required=True, metavar="TEXT", help="Why it does not matter. The team will read this.")
def command(finding_ids: tuple[str, ...], reason: str) -> None:
    """Add findings to .deep-review/dismissed.yaml, for the team to commit.

    A finding stays dismissed when lines move or a reviewer words it anew, and returns when its code changes.

    \b
    Example:
      deepreview dismiss 3fa91c07be --reason "Callers never pass an empty list."
    """
    dismissed = dismiss(Options(), finding_ids, reason)
    for finding, is_new in dismissed:
        title = without_log_commands(one_line(finding.title, 100))
        print(f'Dismissed "{title}".' if is_new else f'"{title}" is already dismissed.')
    if any(is_new for _, is_new in dismissed):
        print(f"Commit {DISMISSALS} to share that.")
