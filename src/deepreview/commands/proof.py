"""`deepreview proof`."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from deepreview.commands import flags
from deepreview.commands.printing import print_lines
from deepreview.model.options import Options
from deepreview.proof.saved import current_patch, find_saved, run_again
from deepreview.proof.store import SavedProof
from deepreview.proof.trial import Trial
from deepreview.report.lines import Line, line, quoted_line, spaced
from deepreview.report.proofs import PROOF_LIMITS, proof_sentence
from deepreview.text.strings import decode, one_line

_DIFF_STYLES = {"+": "green", "-": "red"}


@click.command("proof", short_help="Show a finding's script and tested fix, and run it again.")
@click.argument("finding_id", metavar="ID")
@click.option("--patch", is_flag=True, help="Print only the tested fix, for `git apply`.")
@flags.CACHE_DIR
def command(finding_id: str, patch: bool, cache_dir: Path | None) -> None:
    """Show the script that `review --prove` got for a finding, and run it again in the sandbox on today's code.

    No model is called, and nothing is written into the project.

    \b
    Examples:
      deepreview proof 3fa91c07be
      deepreview proof 3fa91c07be --patch | git apply
    """
    options = Options(cache_dir=cache_dir)
    saved = find_saved(options, finding_id)
    if patch:
        sys.stdout.buffer.write(current_patch(options, saved))
        return
    print_lines(spaced([_heading(saved), _script(saved), _fix(saved)]))
    sys.stdout.flush()
    print_lines(_runs(saved, run_again(options, saved)))


def _heading(saved: SavedProof) -> Iterator[Line]:
    yield line((one_line(saved.title), "bold"), (f"  id {saved.finding}", "dim"))
    yield line(f"In the review: {proof_sentence(saved.trial.proof)}")


def _script(saved: SavedProof) -> Iterator[Line]:
    script = saved.script
    yield line(("The script", "bold underline"), f", {one_line(script.path)}, which a model wrote")
    yield from map(quoted_line, script.content.splitlines())
    yield line(f"  Command: {one_line(shlex.join(script.command))}")
    yield line(f"  Symptom: {one_line(script.symptom)}")


def _fix(saved: SavedProof) -> Iterator[Line]:
    if saved.trial.patch:
        yield line(("The tested fix", "bold underline"))
    for row in decode(saved.trial.patch).splitlines():
        yield quoted_line(row, _DIFF_STYLES.get(row[:1], ""))


def _runs(saved: SavedProof, trial: Trial) -> Iterator[Line]:
    yield line(("Run again, on today's code", "bold underline"))
    for run in trial.runs:
        yield line(f"  {run}")
        if run.outcome != "passes" and (run.version == "change" or run.outcome != "fails"):
            yield from map(quoted_line, run.output.splitlines())
    if not trial.runs:
        yield line(f"  {trial.proof.reason}")
    yield line()
    yield line((PROOF_LIMITS, "dim"))
    if trial.patch:
        apply = f"deepreview proof {saved.finding} --patch | git apply"
        yield line(("Next: ", "bold"), "to take the fix, run in the project's root `", (apply, "cyan"), "`")
    elif saved.is_proven and trial.proof.status == "not_reproduced":
        yield line(("Next: ", "bold"), "to close the finding, run `", ("deepreview review --prove", "cyan"), "`")
