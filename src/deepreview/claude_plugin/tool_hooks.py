"""The hooks around the plugin's tools. A tool server is told nothing of the conversation, and cannot show anything."""

import json
from typing import Any

from deepreview.claude_plugin.memory import Caller, note_caller, remembering
from deepreview.conversation.event import Event, Reply, tell_user


def before_tool(event: Event) -> Reply:
    asked_for = event.tool_name.endswith("__deepreview_review") and _use_permission(event)
    note_caller(event.tool_use_id, Caller(event.cwd, event.session_id, event.agent_id, is_user=asked_for))
    reason = "The user asked for it with /deep-review."
    return event.reply(permissionDecision="allow", permissionDecisionReason=reason) if asked_for else {}


def _use_permission(event: Event) -> bool:
    with remembering(event) as memory:
        permitted = memory.runs_left > 0 and event.tool_input.get("arguments", []) == memory.words
        memory.runs_left -= permitted
    return permitted


def after_tool(event: Event) -> Reply:
    """Claude Code's screen says only that a tool was called."""
    from deepreview.conversation.outcome import outcome_of

    # A result that is too long for Claude Code comes as the notice that took its place.
    if not isinstance(event.tool_response, list):
        return {}
    output = event.tool_response[0]["text"]
    if event.tool_name.endswith("__deepreview_review"):
        lines = outcome_of(output, event.folder)
    elif event.tool_name.endswith("__deepreview_dismiss"):
        lines = [json.loads(output)["message"]]
    else:
        step = json.loads(output)
        lines = [_end_of_step(step), *outcome_of(step.get("feedback") or "", event.folder)]
    return tell_user("\n".join(lines)) if lines else {}


def _end_of_step(step: dict[str, Any]) -> str:
    if step["status"] == "workflow_complete":
        return str(step["summary"])
    position = " > ".join(f"{entry['workflow']}, step {entry['step']}" for entry in step["stack"])
    return f"{'Next' if step['status'] == 'next_step' else 'Not through the gate yet'}: {position}"
