"""Standard output: in colour on a terminal, and plain anywhere else.

`plan` and `tool` print JSON many times a minute, so each format's code is loaded only when it is chosen.
"""

import os
import shlex
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

import click

from deepreview.model.results import Result
from deepreview.text.encoding import to_compact_json, to_json
from deepreview.text.strings import without_log_commands

if TYPE_CHECKING:
    from deepreview.report.lines import Line

T = TypeVar("T")

_NARROWEST_PROSE, _WIDEST_PROSE = 40, 120
_REPEATED_COMMANDS = ("review", "check", "entropy")
# The next run should call the reviewers, and build on this one.
NOT_REPEATED = ("--dry-run", "--no-cache")


def print_json(value: object) -> None:
    print(to_json(value, indent=2) if sys.stdout.isatty() else to_compact_json(value))


def print_lines(lines: "Iterable[Line]") -> None:
    from deepreview.report.lines import plain

    if not sys.stdout.isatty():
        sys.stdout.write(plain(lines))
        return
    from rich.console import Console
    from rich.text import Text

    console = Console()
    for line in lines:
        # Some CI runners give a job a terminal.
        text = Text.assemble(*((without_log_commands(piece), style) for piece, style in line))
        # Lines break between words. One with a command or a long path is left to the terminal, so it can be copied.
        to_copy = "deepreview " in text.plain or any(len(word) > console.width // 2 for word in text.plain.split())
        console.print(text, soft_wrap=to_copy)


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
        _print_text(result)
    else:
        sys.stdout.write(import_module(f"deepreview.report.{output_format}").render(result))
    if output_format == "github" and (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        _add_job_summary(result, path)
    return result.exit_code


def prose_width() -> int | None:
    """None where the output is no terminal, and is not wrapped."""
    if not sys.stdout.isatty():
        return None
    from shutil import get_terminal_size

    return max(min(get_terminal_size().columns, _WIDEST_PROSE), _NARROWEST_PROSE)


def _print_text(result: Result) -> None:
    from deepreview.report.text import View, result_lines

    view = View(prose_width())
    context = click.get_current_context(silent=True)
    if context and context.command.name in _REPEATED_COMMANDS:
        # A run whose prompts wait for the host has not ended, so it goes on with the same flags.
        dropped = ("--dry-run",) if any(task.prompt_file for task in result.tasks) else NOT_REPEATED
        words = [word for word in sys.argv[1:] if word not in dropped]
        view = View(view.width, shlex.join(["deepreview", *words]), named_rules=bool(context.params.get("rules")))
    print_lines(result_lines(result, view))


def _add_job_summary(result: Result, path: str) -> None:
    from deepreview.report.github import job_summary

    try:
        with open(path, "a", encoding="utf-8") as file:
            file.write(job_summary(result))
    except OSError as error:
        print(f"deepreview: The job summary could not be written: {error.strerror}.", file=sys.stderr)
