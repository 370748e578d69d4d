"""What went wrong, in the two ways that it can be said."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from deepreview.text.strings import path_and_line

Level = Literal["error", "warning"]


class UsageError(Exception):
    """A wrong call, or no way to tell what changed. The command prints the message and exits 2."""


class Problem(Struct, frozen=True):
    """Something that did not load or run. The run goes on, but an error rules out APPROVE."""

    level: Level
    message: str
    path: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = path_and_line(self.path, self.line)
        return f"{place}: {self.message}" if place else self.message


class Skipped(Struct, frozen=True):
    path: str
    reason: str


def has_error(problems: Iterable[Problem]) -> bool:
    return any(problem.level == "error" for problem in problems)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest valid choice, or all of them when none is near."""
    from difflib import get_close_matches

    known = sorted(choices)
    spelled = {choice.lower(): choice for choice in known}
    if nearest := get_close_matches(word.lower(), spelled, n=1):
        return f"Did you mean '{spelled[nearest[0]]}'?"
    return f"Expected one of: {', '.join(known[:20])}{', …' if known[20:] else ''}." if known else "There are none."
