"""`deepreview init`."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from deepreview.model.options import Options
from deepreview.problems import UsageError
from deepreview.text.strings import count

if TYPE_CHECKING:
    from deepreview.report.text import Line
    from deepreview.setup.proposal import Proposed
    from deepreview.setup.survey import Survey


@click.command("init", short_help="Propose layers, naming and starter rules for this project.")
@click.option("-y", "--yes", is_flag=True, help="Write the proposed files without asking.")
@click.option("--dry-run", is_flag=True, help="Print the proposed files in full, and write nothing.")
def command(yes: bool, dry_run: bool) -> None:
    """Read the project's imports and names, and propose the policy that it already follows.

    It writes .deep-review/rules.yaml, .deep-review/fitness.json and .deepreview, asking for each. It overwrites
    nothing and calls no model.

    \b
    Examples:
      deepreview init
      deepreview init --dry-run
      deepreview init --yes        with no terminal
    """
    if not (yes or dry_run or (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())):
        raise UsageError(
            "There is no terminal to ask in. Run `deepreview init --dry-run` to see the proposal, "
            "and `deepreview init --yes` to write it."
        )
    from deepreview.commands.printing import print_lines
    from deepreview.report.text import line
    from deepreview.setup.proposal import existing, propose, write
    from deepreview.setup.survey import Survey

    survey, written = Survey(Options()), []
    root = survey.change.root
    languages = ", ".join(f"{name} ({count(n, 'file')})" for name, n in survey.languages.most_common(5))
    print_lines([line((str(root), "bold"), f": {languages or 'no source files yet'}")])
    for path in existing(root):
        print_lines([line(f"{path} exists, and is left as it is.")])
    for file in propose(survey):
        print_lines(_described(file, in_full=dry_run))
        if dry_run or not (yes or click.confirm(f"Write {file.path}?", default=True)):
            continue
        if write(root, file):
            written.append(file.path)
        else:
            print_lines([line(f"{file.path} exists now, and is left as it is.")])
    print_lines(_closing(survey, written, dry_run=dry_run))


def _described(file: "Proposed", *, in_full: bool) -> "Iterator[Line]":
    from deepreview.report.text import line

    yield line()
    yield line((file.path, "bold cyan"), f": {file.purpose}")
    yield from (line(f"  - {fact}") for fact in file.facts)
    yield from (line((f"  │ {row}".rstrip(), "dim")) for row in file.text.splitlines() if in_full)


def _closing(survey: "Survey", written: list[str], *, dry_run: bool) -> "Iterator[Line]":
    from deepreview.report.text import line

    yield line()
    if not written:
        yield line("Nothing was written.", " Run `deepreview init` to choose, or add --yes." if dry_run else "")
        return
    yield line(("Wrote ", "bold green"), f"{', '.join(written)}. Edit them as you like, and commit them.")
    repository = survey.change.repository
    if repository and (ignored := repository.git("check-ignore", "--", *written).answer()):
        yield line((f"Git ignores {', '.join(ignored.split())}, so use `git add --force`.", "yellow"))
    yield line("Next: `deepreview check --all` needs no model, and `deepreview review` reviews your change.")
