"""`deepreview dismiss`."""

import click

from deepreview.model.options import Options
from deepreview.text.strings import one_line


@click.command("dismiss", short_help="Stop a finding from counting.")
@click.argument("finding_id", metavar="FINDING")
@click.option("--reason", required=True, metavar="TEXT", help="Why it does not matter. The team will read this.")
def command(finding_id: str, reason: str) -> None:
    """Add a finding to .deep-review/dismissed.yaml, for the team to commit.

    It stays dismissed when lines move or a reviewer words it anew, and returns when its code changes.

    \b
    Example:
      deepreview dismiss 3fa91c07be --reason "Callers never pass an empty list."
    """
    from deepreview.dismiss import dismiss
    from deepreview.policy.dismissals import DISMISSALS

    finding, is_new = dismiss(Options(), finding_id, reason)
    title = one_line(finding.title, 100)
    print(f'Dismissed "{title}". Commit {DISMISSALS} to share that.' if is_new else f'"{title}" is already dismissed.')
