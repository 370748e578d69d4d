"""The hooks around the plugin's tools. A tool server is told nothing of the conversation, and cannot show anything."""

import json

from deepreview.claude_plugin.memory import remembering
from deepreview.conversation.event import Event, Reply, tell_user

# The argument that the hook adds to each call. It replaces any that the model wrote under that name.
CALLER = "caller"


def before_tool(event: Event) -> Reply:
    asked_for = event.tool_name.endswith("__deepreview_review") and _use_permission(event)
    caller = {"cwd": event.cwd, "session_id": event.session_id, "agent_id": event.agent_id, "is_user": asked_for}
    updated = event.tool_input | {CALLER: caller}
    if not asked_for:
        return event.reply(updatedInput=updated)
    reason = "The user asked for it with /deep-review."
    return event.reply(updatedInput=updated, permissionDecision="allow", permissionDecisionReason=reason)


def _use_permission(event: Event) -> bool:
    with remembering(event) as memory:
        permitted = memory.runs_left > 0 and event.tool_input.get("arguments", []) == memory.words
        memory.runs_left -= permitted
    return permitted


def after_dismissal(event: Event) -> Reply:
    return tell_user(json.loads(event.tool_response[0]["text"])["message"])
