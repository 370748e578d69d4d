"""What an agent that has lost its context is told of the workflow that it is in."""

from deepreview.conversation.event import Event, Reply, tell_user
from deepreview.text.encoding import to_json
from deepreview.workflows import stack
from deepreview.workflows.state import Conversation

_LEAD = (
    "This conversation has a workflow in progress. Do not start it again. Unless the user asks for something else, "
    "go on with the step below, then call deepwork_finished_step."
)


def workflow_reminder(event: Event) -> Reply:
    active = stack.active(Conversation(event.folder, event.session_id, event.agent_id))
    if not active.stack:
        return {}
    position = " > ".join(f"{entry.workflow}, step {entry.step}" for entry in active.stack)
    return tell_user(f"Workflow in progress: {position}") | event.tell_agent(f"{_LEAD}\n{to_json(active)}")
