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
