"""`deepreview doctor`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from deepreview.commands import flags

if TYPE_CHECKING:
    from deepreview.report.text import Line
    from deepreview.setup.diagnosis import Diagnosis


@click.command("doctor", short_help="Say which reviewers work here, and which would run.")
@flags.with_flags(flags.PANEL)
@flags.output_format("text", "json")
def command(output_format: str, **fields: Any) -> int:
    """Check which reviewers are installed and logged in, and show the panel that `review` would use.

    No model is called. The exit status is 1 if no reviewer of the panel is ready, or the config has an error.

    \b
    Examples:
      deepreview doctor
      deepreview doctor --reviewer ollama:qwen3-coder
    """
    from deepreview.commands.printing import print_as
    from deepreview.setup.diagnosis import diagnose

    diagnosis = diagnose(flags.to_options(**fields))
    print_as(output_format, diagnosis, _lines)
    return 0 if diagnosis.ready else 1


def _lines(diagnosis: "Diagnosis") -> "Iterator[Line]":
    from deepreview.model.outcome import ReviewerId
    from deepreview.report.text import line, problem_lines

    width = min(max(len(entry.name) for entry in diagnosis.reviewers), 30)
    for entry in diagnosis.reviewers:
        mark = ("ready    ", "green") if entry.ready else ("not ready", "yellow")
        remedy = f". {entry.remedy}" if entry.remedy else ""
        yield line(mark, "  ", (entry.name.ljust(width), "bold"), f"  {entry.detail}", (remedy, "dim"))
    yield line()
    yield from problem_lines(diagnosis.problems)
    members = [
        f"{ReviewerId(seat.name, seat.stance)}{'' if seat.ready else ' [not ready]'}" for seat in diagnosis.panel
    ]
    yield line(("Panel: ", "bold"), ", ".join(members) or "nobody")
    if diagnosis.advice:
        yield line(diagnosis.advice)
