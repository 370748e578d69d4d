"""`deepreview review`."""

import shlex
import sys
from typing import Any

import click
from msgspec.structs import replace

from deepreview.change.collect import PathsNeededError
from deepreview.commands import flags
from deepreview.commands.printing import print_result
from deepreview.commands.progress import make_progress
from deepreview.model.options import Options
from deepreview.model.results import Result
from deepreview.panel.progress import Progress
from deepreview.result.conclude import Interrupted
from deepreview.review import run_review
from deepreview.text.strings import printable, without_log_commands


@click.command("review", short_help="Review a change, give a verdict and save the report.")
@flags.with_flags(
    flags.PATHS, flags.SCOPE, flags.BASE, flags.COMMITS, flags.CADENCE, flags.RULE, flags.PANEL, flags.FOCUS
)
@click.option(
    "--contract", is_flag=False, flag_value="", metavar="[SLICE]", help="Require this contract, or all active ones."
)
@click.option("--update-contracts", is_flag=True, help="Write each criterion's status and evidence back.")
@click.option("--entropy", is_flag=True, help="Also scan the whole project for duplicates and drift.")
@click.option("--verify", is_flag=True, help="Have another reviewer try to disprove each disputed blocking finding.")
@click.option(
    "--prove", is_flag=True, help="Have a reviewer write a script that shows each bug, and run it in a sandbox."
)
@click.option(
    "--post",
    is_flag=False,
    flag_value="",
    metavar="[URL]",
    help="Hold the review in this pull request, or in the CI job's: GitHub, GitLab, Gitea or Forgejo.",
)
@click.option("--dry-run", is_flag=True, help="Show the tasks, reviewers and likely cost, and call nothing.")
@flags.with_flags(
    flags.LIMITS,
    flags.CACHE,
    flags.SHARD,
    flags.TRUST,
    flags.BLOCKING,
    flags.FAIL_ON,
    flags.output_format(*flags.RESULT_FORMATS),
)
@click.option("-v", "--verbose", is_flag=True, help="Show each reviewer's command line, and keep its raw answer.")
def command(output_format: str, verbose: bool, post: str | None, **fields: Any) -> int:
    """Review a change: run the checks and the reviewers, give one verdict and save the report.

    With PATHs, those files are reviewed whether they changed or not.

    \b
    Examples:
      deepreview review                           this branch against its base
      deepreview review --scope staged            what the next commit would hold
      deepreview review src/auth --focus "session expiry"
      deepreview review --reviewer claude:opus --adversary openai:gpt-5 --verify
      deepreview review --untrusted --cadence all --format github
      deepreview review --post https://github.com/OWNER/REPO/pull/7
    """
    options, progress = flags.to_options(**fields), make_progress(verbose=verbose)
    try:
        result = review_in_terminal(options, progress, post)
    except PathsNeededError:
        if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
            raise
        paths = click.prompt("This is not a git repository. Which files or folders?", err=True, value_proc=_words)
        result = review_in_terminal(replace(options, paths=paths), progress)
    return print_result(result, output_format)


def review_in_terminal(options: Options, progress: Progress, post: str | None = None) -> Result:
    """After an interrupt, the result is what had been answered by then."""
    try:
        if post is None:
            return run_review(options, progress)
        # Only now, since it loads an HTTP client.
        from deepreview.forges.post import review_and_post

        return review_and_post(options, post, progress, _say)
    except Interrupted as interrupt:
        return interrupt.result


def _say(message: str) -> None:
    print(without_log_commands(printable(message)), file=sys.stderr)


def _words(text: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(text))
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from None
