"""What the hooks remember about one conversation. It is kept in the plugin's data folder, never in the project."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct, field

from deepreview.claude_plugin.event import Event
from deepreview.problems import UsageError
from deepreview.store.prune import prune
from deepreview.store.records import read_record, write_record
from deepreview.text.encoding import digest


class Memory(Struct):
    # The command that the user's /deep-review stands for, and how many more times it may run unasked.
    command: str = ""
    runs_left: int = 0
    # For the stop hook: the last change that it let go, how often in a row it has blocked, and the failures it told of.
    settled: str = ""
    rounds: int = 0
    reported: list[str] = field(default_factory=list)


def plugin_setting(name: str) -> str:
    if not (value := os.environ.get(f"CLAUDE_PLUGIN_{name}")):
        raise UsageError(f"CLAUDE_PLUGIN_{name} is not set. Only the Claude Code plugin runs this command.")
    return value


@contextmanager
def remembering(event: Event) -> Iterator[Memory]:
    """Saved before the hook replies, so a hook that cannot count its rounds fails and blocks nothing."""
    data = Path(plugin_setting("DATA"))
    path = data / "conversations" / digest(event.session_id)
    memory = read_record(path, Memory) or Memory()
    yield memory
    write_record(path, memory)
    prune(data, path.parent)
