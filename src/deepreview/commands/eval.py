"""`deepreview eval`."""

from pathlib import Path
from typing import Any

import click

from deepreview.commands import flags
from deepreview.commands.printing import print_json, print_lines
from deepreview.commands.progress import PlainProgress
from deepreview.evaluation.run import Source, run_evaluation
from deepreview.evaluation.table import evaluation_lines


@click.command("eval", short_help="Measure which reviewers catch this project's bugs, and at what price.")
@click.option(
    "--limit", type=click.IntRange(1), metavar="N", help="How many fixes to take from the history. [default: 10]"
)
@click.option("--fix", "fixes", multiple=True, metavar="COMMIT", help="Take this fix, and look for none. Repeatable.")
@click.option(
    "--cases",
    type=click.Path(exists=True, path_type=Path),
    metavar="FILE|FOLDER",
    help="Read the cases from a JSON Lines file of commits, or from a folder, and not from the history.",
)
@click.option(
    "--repositories",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Where the clones that a file of cases names are. [default: beside that file]",
)
@click.option(
    "--checkouts",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Where cases wait for the host reviewer. [default: ~/.cache/deepreview/checkouts]",
)
@flags.with_flags(flags.PANEL)
@click.option("--dry-run", is_flag=True, help="Show the cases, reviewers and likely cost, and call nothing.")
@flags.with_flags(flags.LIMITS, flags.CACHE, flags.output_format("text", "json"))
def command(
    limit: int | None,
    fixes: tuple[str, ...],
    cases: Path | None,
    repositories: Path | None,
    checkouts: Path | None,
    output_format: str,
    **fields: Any,
) -> int:
    """Measure which reviewers catch this project's bugs, and at what price.

    Each small bug fix in the history gives two cases: reversed, it brings in a known bug; as it is, it is a control
    that should raise no alarm. Every reviewer reviews every case in a scratch repository. The limits hold for the
    whole run, and a run that stops early goes on from there the next time.

    \b
    Examples:
      deepreview eval --dry-run                   the cases, and what they would cost
      deepreview eval                             the usual panel, on ten fixes
      deepreview eval --limit 30 --reviewer claude:opus --reviewer claude:haiku
      deepreview eval --fix 1a2b3c4 --fix 5d6e7f8
      deepreview eval --cases review-cases --format json
      deepreview eval --cases shipped-bugs.jsonl --repositories ~/src --reviewer host
    """
    if sum(map(bool, (limit, fixes, cases))) > 1:
        raise click.UsageError("--limit, --fix and --cases each choose the cases. Give one of them.")
    if repositories and (cases is None or cases.is_dir()):
        raise click.UsageError("--repositories is for a file of cases. Give that with --cases.")
    say = PlainProgress(verbose=False).say
    try:
        evaluation = run_evaluation(
            flags.to_options(**fields), Source(cases, fixes, limit, repositories), say, checkouts
        )
    except KeyboardInterrupt:
        say("The answers so far are kept, and the next run goes on from here.")
        raise
    if output_format == "json":
        print_json(evaluation)
    else:
        print_lines(evaluation_lines(evaluation))
    return evaluation.exit_code
