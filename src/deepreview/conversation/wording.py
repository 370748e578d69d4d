"""The engine's text, made true inside a host."""

import os
import re
import shlex
import sys
from collections import defaultdict
from collections.abc import Mapping

from deepreview.text.strings import count

# A command that a message advises, or else a numbered line of the project's code, which must stay as it is.
_ADVICE_OR_CODE = re.compile(r"`deepreview (?P<name>[a-z]+)|^ +>? *\d+ \| .*", re.MULTILINE)
_SLASH_COMMANDS = {
    "review": "/deep-review --scope branch",
    "init": "/deep-review init",
    "dismiss": "/deep-review dismiss",
}


def for_host(text: str) -> str:
    """For the person: advice names the host's own command where there is one."""
    return _reworded(text, _SLASH_COMMANDS).replace("--scope branch --scope", "--scope")


def for_agent(text: str) -> str:
    """An agent cannot type a slash command, so advice names a program that its shell can run."""
    return _reworded(text, {})


def _reworded(text: str, commands: dict[str, str]) -> str:
    def reword(match: re.Match[str]) -> str:
        name = match["name"]
        return "`" + commands.get(name, f"{_program()} {name}") if name else match[0]

    return _ADVICE_OR_CODE.sub(reword, text)


def _program() -> str:
    """The engine that a host has uv build is on no PATH."""
    on_path = any(os.access(os.path.join(folder, "deepreview"), os.X_OK) for folder in os.get_exec_path())
    return "deepreview" if on_path else shlex.quote(os.path.abspath(sys.argv[0]))


def announcement(what: str, destinations: Mapping[str, str]) -> str:
    """`destinations` is by reviewer. Each is named once."""
    by_destination = defaultdict(list)
    for reviewer, destination in destinations.items():
        by_destination[destination].append(reviewer)
    panels = (f"{', '.join(reviewers)} → {destination}" for destination, reviewers in by_destination.items())
    return f"Reviewing {what} with:" + "".join(f"\n  {panel}" for panel in panels)


def cut(text: str, limit: int, where: str) -> str:
    """At most about `limit` characters: the start, a line that says what is missing, and the end with the verdict."""
    if len(text) <= limit:
        return text
    start = text[: limit * 3 // 4].rsplit("\n", 1)[0]
    end = text[-limit // 4 :].split("\n", 1)[-1]
    missing = count(len(text) - len(start) - len(end), "character")
    return f"{start}\n\n[Cut here: {missing} left out. The whole text is in {where}.]\n\n{end}"
