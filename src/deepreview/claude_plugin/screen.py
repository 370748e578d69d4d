"""Fits a hook's reply to Claude Code's own screen. With `-p` or in an editor, a reply stays as it is."""

import os
import re

import click

from deepreview.conversation.event import Event, Reply

# Claude Code indents what a hook says.
_MARGIN = 10
_NARROWEST, _WIDEST = 40, 120
_COLOURS = {
    "APPROVE": "green",
    "CONCERN": "yellow",
    "REQUEST_CHANGES": "red",
    "INCOMPLETE": "magenta",
    "CRITICAL": "red",
    "WARNING": "yellow",
    "Not covered": "yellow",
    "Not through the gate yet": "yellow",
}
_FIRST_WORDS = re.compile(rf"^(deepreview: )?({'|'.join(_COLOURS)})", re.MULTILINE)


def screen_width() -> int | None:
    columns = os.environ.get("COLUMNS", "")
    on_screen = os.environ.get("CLAUDE_PLUGIN_ROOT") and os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli"
    return max(min(int(columns) - _MARGIN, _WIDEST), _NARROWEST) if on_screen and columns.isdecimal() else None


def fitted(reply: Reply, event: Event) -> Reply:
    if screen_width() is None:
        return reply
    reply = dict(reply)
    if "systemMessage" in reply and not os.environ.get("NO_COLOR"):
        reply["systemMessage"] = _FIRST_WORDS.sub(_coloured, reply["systemMessage"])
    # Both send the agent back, but the screen calls a block "a problem" of the hook.
    if event.hook_event_name == "Stop" and reply.pop("decision", None):
        reply |= event.tell_agent(reply.pop("reason"))
    return reply


def _coloured(match: re.Match[str]) -> str:
    return (match[1] or "") + click.style(match[2], fg=_COLOURS[match[2]], bold=True)
