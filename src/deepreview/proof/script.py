"""A reviewer's script for a finding: its shape, and how it is read from an answer."""

import shlex
from typing import Any

import msgspec
from msgspec import Struct

from deepreview.reviewers.json_in_text import last_object_with, unreadable
from deepreview.reviewers.schema import TEXT, list_of, or_null, record
from deepreview.text.encoding import digest

MAX_SCRIPT_CHARACTERS = 200_000


class Replacement(Struct, frozen=True):
    """One edit of a fix. An empty `old` makes a new file."""

    path: str
    old: str
    new: str


class Script(Struct, frozen=True):
    path: str
    content: str
    command: tuple[str, ...]
    # Text that the script prints only when the defect shows.
    symptom: str
    fix: tuple[Replacement, ...] = ()

    @property
    def id(self) -> str:
        return digest(self)[:12]


class ScriptAnswer(Struct, frozen=True):
    """`reason` says why no script could show the finding."""

    proof: Script | None
    reason: str = ""


_FIX = list_of(record(old=TEXT, new=TEXT, path=TEXT))
SCRIPT_SCHEMA = record(
    proof=or_null(record(path=TEXT, content=TEXT, command=list_of(TEXT), symptom=TEXT, fix=_FIX)), reason=or_null(TEXT)
)


def parse_script(text: str) -> ScriptAnswer:
    """Raises ReviewerError if there is no whole answer."""
    answer = last_object_with(text, "proof")
    written = answer.get("proof")
    if written is None:
        return ScriptAnswer(None, str(answer.get("reason") or "")[:1000].encode(errors="replace").decode())
    try:
        script = msgspec.convert(_in_our_shape(written), Script)
        size = len(msgspec.json.encode(script))
    except (msgspec.ValidationError, ValueError) as error:
        raise unreadable(f"its `proof` is not in the format that was asked for ({error})") from None
    if size > MAX_SCRIPT_CHARACTERS:
        raise unreadable(f"its script and fix have more than {MAX_SCRIPT_CHARACTERS:,} characters")
    return ScriptAnswer(script)


def _in_our_shape(written: Any) -> Any:
    """Models that no schema binds write the command as a shell line, and an empty fix as null."""
    if not isinstance(written, dict):
        return written
    command = written.get("command")
    if isinstance(command, str):
        words = shlex.split(command)
        command = words if shlex.join(words) == command and "=" not in command else ["sh", "-c", command]
    return {**written, "command": command, "fix": written.get("fix") or []}
