"""`deepreview init`."""

import posixpath
import sys
from collections.abc import Iterator

import click

from deepreview.commands.printing import print_json, print_lines
from deepreview.model.options import Options
from deepreview.problems import UsageError
from deepreview.report.lines import Line, line
from deepreview.setup.proposal import existing, propose, write
from deepreview.setup.propose_guidelines import guidelines_advice
from deepreview.setup.proposed import Proposed
from deepreview.setup.survey import Survey
from deepreview.text.strings import count


@click.command("init", short_help="Propose checks, rules, guidelines and a CI workflow for this project.")
@click.option("-y", "--yes", is_flag=True, help="Write the proposed files without asking.")
@click.option("--dry-run", is_flag=True, help="Print the proposed files in full, and write nothing.")
@click.option(
    "--only", metavar="PATH", multiple=True, help="Propose only this file, by its path from the root. May be repeated."
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json"]),
    default="text",
    help="json needs --dry-run or --yes.",
)
def command(yes: bool, dry_run: bool, only: tuple[str, ...], output_format: str) -> None:
    """Read the project's imports, names and recent commits, and propose the policy that it already follows.

    It shows how often each rule would have spoken, and asks before it writes each file. It overwrites nothing and
    calls no model.

    \b
    Examples:
      deepreview init
      deepreview init --dry-run
      deepreview init --yes        with no terminal
      deepreview init --yes --only .deep-review/rules.yaml
    """
    can_ask = output_format == "text" and sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()
    if not (yes or dry_run or can_ask):
        raise UsageError(
            "There is no terminal to ask in. Run `deepreview init --dry-run` to see the proposal, "
            "and `deepreview init --yes` to write it."
        )
    survey = Survey(Options())
    kept = existing(survey)
    if sys.stderr.isatty():
        print("Reading the project, and trying rules on its recent commits…", file=sys.stderr)
    files = propose(survey, [posixpath.normpath(path) for path in only])
    if output_format == "json":
        written = [file.path for file in files if not dry_run and write(survey.change.root, file)]
        print_json(_as_json(survey, kept, files, written))
        return

    print_lines(_opening(survey, kept, files))
    written = []
    for file in files:
        print_lines(_described(survey, file, in_full=dry_run))
        if dry_run or not (yes or click.confirm(f"Write {file.path}?", default=True)):
            continue
        if write(survey.change.root, file):
            written.append(file.path)
        else:
            print_lines([line(f"{file.path} exists now, and is left as it is.")])
    print_lines(_closing(survey, written, dry_run=dry_run))


def _as_json(survey: Survey, kept: list[str], files: list[Proposed], written: list[str]) -> dict[str, object]:
    entries = []
    for file in files:
        trials = [{"rule": t.rule, "effect": t.effect, "commits": len(t.commits)} for t in file.trials]
        facts = [*file.facts, *_trial_facts(survey, file)]
        entries.append(
            {"path": file.path, "purpose": file.purpose, "facts": facts, "text": file.text, "trials": trials}
        )
    tried = _commits_tried(survey, files)
    return {
        "version": 1,
        "existing": kept,
        "advice": guidelines_advice(survey),
        "commits_tried": tried,
        "files": entries,
        "written": written,
    }


def _commits_tried(survey: Survey, files: list[Proposed]) -> int:
    return len(survey.history) if any(file.trials for file in files) else 0


def _trial_facts(survey: Survey, file: Proposed) -> list[str]:
    tried = _commits_tried(survey, [file])
    if not tried:
        return []
    return [f"{t.rule} would have {t.effect} in {len(t.commits)} of {count(tried, 'commit')}" for t in file.trials]


def _opening(survey: Survey, kept: list[str], files: list[Proposed]) -> Iterator[Line]:
    languages = ", ".join(f"{name} ({count(n, 'file')})" for name, n in survey.languages.most_common(5))
    yield line((str(survey.change.root), "bold"), f": {languages or 'no source files yet'}")
    if tried := _commits_tried(survey, files):
        yield line(f"Each rule was tried on the last {count(tried, 'commit')} that changed source files.")
    elif any(file.trials for file in files):
        yield line("The rules were not tried on past commits: this clone has none to compare, or only their names.")
    yield from (line(f"{path} exists, and is left as it is.") for path in kept)
    if advice := guidelines_advice(survey):
        yield line(advice)


def _described(survey: Survey, file: Proposed, *, in_full: bool) -> Iterator[Line]:
    yield line()
    yield line((file.path, "bold cyan"), f": {file.purpose}")
    yield from (line(f"  - {fact}") for fact in file.facts)
    yield from (line(f"  > {fact}") for fact in _trial_facts(survey, file))
    if in_full:
        yield from (line((f"  │ {row}".rstrip(), "dim")) for row in file.text.splitlines())


def _closing(survey: Survey, written: list[str], *, dry_run: bool) -> Iterator[Line]:
    yield line()
    if not written:
        yield line("Nothing was written.", " Run `deepreview init` to choose, or add --yes." if dry_run else "")
        return
    yield line(("Wrote ", "bold green"), f"{', '.join(written)}. Edit them as you like, and commit them.")
    repository = survey.change.repository
    if repository and (ignored := repository.git("check-ignore", "--", *written).answer()):
        yield line((f"Git ignores {', '.join(ignored.split())}, so use `git add --force`.", "yellow"))
    yield line("Next: `deepreview check --all` needs no model, and `deepreview review` reviews your change.")
