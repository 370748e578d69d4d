"""`deepreview doctor`."""

from collections.abc import Iterator
from typing import Any

import click

from deepreview.commands import flags
from deepreview.commands.printing import print_as
from deepreview.model.outcome import ReviewerId
from deepreview.report.text import Line, line, problem_lines
from deepreview.setup.diagnosis import Checked, Diagnosis, diagnose

_MAX_NAME_WIDTH = 30


@click.command("doctor", short_help="Say which reviewers work here, and where code would go.")
@flags.with_flags(flags.PANEL)
@flags.output_format("text", "json")
def command(output_format: str, **fields: Any) -> int:
    """Check which reviewers are installed and logged in, where each sends code, and whether proofs can run.

    It also shows the panel that `review` would use. No model is called.
    The exit status is 1 if no reviewer of the panel is ready, or the config has an error.

    \b
    Examples:
      deepreview doctor
      deepreview doctor --reviewer ollama:qwen3-coder
    """
    diagnosis = diagnose(flags.to_options(**fields))
    print_as(output_format, diagnosis, _lines)
    return 0 if diagnosis.ready else 1


def _lines(diagnosis: Diagnosis) -> Iterator[Line]:
    width = min(max(len(entry.name) for entry in diagnosis.reviewers), _MAX_NAME_WIDTH)
    for entry in diagnosis.reviewers:
        yield _row(entry, width)
    proofs = diagnosis.proofs
    yield _row(Checked("--prove", proofs.ready, proofs.detail, proofs.remedy), width)
    yield line()
    yield from problem_lines(diagnosis.problems)
    members = [
        f"{ReviewerId(member.name, member.stance)}{'' if member.ready else ' [not ready]'}"
        for member in diagnosis.panel
    ]
    yield line(("Panel: ", "bold"), ", ".join(members) or "nobody")
    if diagnosis.advice:
        yield line(diagnosis.advice)


def _row(entry: Checked, width: int) -> Line:
    mark = ("ready    ", "green") if entry.ready else ("not ready", "yellow")
    facts = entry.detail.rstrip(".")
    if entry.destination:
        facts += f". Code goes to {entry.destination}" if entry.ready else f". Its destination: {entry.destination}"
    remedy = f". {entry.remedy}" if entry.remedy else ""
    return line(mark, "  ", (entry.name.ljust(width), "bold"), f"  {facts}", (remedy, "dim"))
