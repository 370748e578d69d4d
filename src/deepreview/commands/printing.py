"""Standard output: in colour on a terminal, and plain anywhere else."""

import os
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from deepreview.model.results import Result
from deepreview.text.encoding import to_compact_json, to_json

if TYPE_CHECKING:
    from deepreview.report.text import Line

T = TypeVar("T")

_WIDEST_PROSE = 120


def print_json(value: object) -> None:
    print(to_json(value, indent=2) if sys.stdout.isatty() else to_compact_json(value))


def print_lines(lines: "Iterable[Line]") -> None:
    from deepreview.report.text import plain

    if not sys.stdout.isatty():
        sys.stdout.write(plain(lines))
        return
    from rich.console import Console
    from rich.text import Text

    console = Console()
    for text in (Text.assemble(*line) for line in lines):
        # Lines break between words. One with a long path is left to the terminal, so that the path can be copied.
        console.print(text, soft_wrap=any(len(word) > console.width // 2 for word in text.plain.split()))


def print_as(output_format: str, value: T, lines: "Callable[[T], Iterable[Line]]") -> None:
    """For the commands that print either JSON or text."""
    if output_format == "json":
        print_json(value)
    else:
        print_lines(lines(value))


def print_result(result: Result, output_format: str) -> int:
    """Returns the exit status."""
    if output_format == "json":
        print_json(result)
    elif output_format == "text":
        import shutil

        from deepreview.report.text import result_lines

        width = max(min(shutil.get_terminal_size().columns, _WIDEST_PROSE), 40) if sys.stdout.isatty() else None
        print_lines(result_lines(result, width))
    else:
        sys.stdout.write(import_module(f"deepreview.report.{output_format}").render(result))
    if output_format == "github" and (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        _add_job_summary(result, path)
    return result.exit_code


def _add_job_summary(result: Result, path: str) -> None:
    from deepreview.report.github import job_summary

    try:
        with open(path, "a", encoding="utf-8") as file:
            file.write(job_summary(result))
    except OSError as error:
        print(f"deepreview: The job summary could not be written: {error.strerror}.", file=sys.stderr)
