"""What the hooks remember about one conversation. It is kept in the plugin's data folder, never in the project."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct, field

from deepreview.conversation.event import Event
from deepreview.problems import UsageError
from deepreview.store.prune import prune
from deepreview.store.records import read_record, write_record
from deepreview.text.encoding import digest


class Memory(Struct):
    """The user's last /deep-review: its arguments, its command, and how many more times that may run unasked."""

    words: list[str] = field(default_factory=list)
    command: str = ""
    runs_left: int = 0
    # Of the last of those runs.
    tool_use_id: str = ""


class Caller(Struct):
    """Who calls one of our tools. A tool server is told only the call's id."""

    cwd: str = "."
    session_id: str = "default"
    agent_id: str = ""
    is_user: bool = False


def plugin_setting(name: str) -> str:
    if not (value := os.environ.get(f"CLAUDE_PLUGIN_{name}")):
        raise UsageError(f"CLAUDE_PLUGIN_{name} is not set. Only the Claude Code plugin runs this command.")
    return value


@contextmanager
def remembering(event: Event) -> Iterator[Memory]:
    data = Path(plugin_setting("DATA"))
    path = data / "conversations" / digest(event.session_id)
    memory = read_record(path, Memory) or Memory()
    yield memory
    write_record(path, memory)
    prune(data, path.parent)


def note_caller(tool_use_id: str, caller: Caller) -> None:
    write_record(_caller_path(tool_use_id), caller)


def take_caller(tool_use_id: str) -> Caller:
    path = _caller_path(tool_use_id)
    caller = read_record(path, Caller)
    path.unlink(missing_ok=True)
    return caller or Caller()


def _caller_path(tool_use_id: str) -> Path:
    """Beside the conversations, so that the note of a call that the user refused is pruned with them."""
    return Path(plugin_setting("DATA")) / "conversations" / f"call-{digest(tool_use_id)}"
