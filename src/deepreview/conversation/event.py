"""What a host tells a hook, and what a hook may say back. The shapes are Claude Code's, and Pi sends them too."""

import json
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from deepreview.conversation.wording import for_host
from deepreview.problems import UsageError
from deepreview.text.strings import printable

Reply = dict[str, Any]


class BackgroundTask(Struct, frozen=True):
    command: str = ""
    agent_type: str = ""


class Event(Struct, frozen=True):
    """Each kind of event fills in its own fields."""

    hook_event_name: str
    session_id: str
    cwd: str
    agent_id: str = ""
    permission_mode: str = ""
    command_args: str = ""
    prompt: str = ""
    tool_name: str = ""
    tool_use_id: str = ""
    tool_input: dict[str, Any] = field(default_factory=dict)
    tool_response: Any = None
    # True when the agent is stopping again, after a hook sent it back.
    stop_hook_active: bool = False
    background_tasks: tuple[BackgroundTask, ...] = ()
    last_assistant_message: str = ""
    agent_transcript_path: str = ""
    # Pi's alone.
    shows_progress: bool = False

    @property
    def folder(self) -> Path:
        return Path(self.cwd)

    def reply(self, **fields: object) -> Reply:
        return {"hookSpecificOutput": {"hookEventName": self.hook_event_name, **fields}}

    def tell_agent(self, text: str) -> Reply:
        return self.reply(additionalContext=text)


def read_event(content: bytes) -> Event:
    try:
        return msgspec.convert(json.loads(content), Event)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"Standard input is not a host's hook event: {error}.") from None


def tell_user(text: str) -> Reply:
    return {"systemMessage": printable(f"deepreview: {for_host(text)}")}


def block(reason: str) -> Reply:
    """Refuses a command, or sends a stopping agent back to work."""
    return {"decision": "block", "reason": printable(for_host(reason))}
