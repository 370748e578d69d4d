"""The tools that run workflows. Each pair of `session_id` and `agent_id` has a stack of its own."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from deepreview.conversation.wording import for_agent
from deepreview.policy.jobs import Job, Jobs, JobWorkflow
from deepreview.problems import UsageError
from deepreview.system.git import find_repository, project_root
from deepreview.workflows import stack
from deepreview.workflows.briefing import how_to_invoke
from deepreview.workflows.state import Conversation

_SESSION = "default"


def get_workflows(folder: Path, session_id: str = _SESSION, agent_id: str = "") -> dict[str, object]:
    jobs = Jobs(project_root(folder, find_repository(folder)))
    listed = (
        {"name": job.name, "summary": job.file.summary, "workflows": workflows}
        for job in jobs.loaded
        if (workflows := _runnable(jobs, job))
    )
    return {"jobs": list(listed), "errors": jobs.errors()}


def _runnable(jobs: Jobs, job: Job) -> list[dict[str, str]]:
    return [
        {"name": workflow.name, "summary": workflow.definition.summary, "how_to_invoke": how_to_invoke(workflow)}
        for workflow in (JobWorkflow(job, name) for name in job.file.workflows)
        if not jobs.loop_from(workflow)
    ]


def start_workflow(
    folder: Path,
    goal: str,
    job_name: str,
    workflow_name: str | None = None,
    inputs: dict[str, Any] | None = None,
    session_id: str = _SESSION,
    agent_id: str = "",
) -> stack.Started:
    return stack.start(Conversation(folder, session_id, agent_id), goal, job_name, workflow_name, inputs or {})


def finished_step(
    folder: Path,
    outputs: dict[str, Any] | None = None,
    work_summary: str = "",
    quality_review_override_reason: str = "",
    session_id: str = _SESSION,
    agent_id: str = "",
) -> stack.StepEnd:
    conversation = Conversation(folder, session_id, agent_id)
    end = stack.finish_step(conversation, outputs or {}, work_summary, quality_review_override_reason)
    return replace(end, feedback=for_agent(end.feedback)) if end.feedback else end


def go_to_step(folder: Path, step_id: str, session_id: str = _SESSION, agent_id: str = "") -> stack.WentBack:
    return stack.go_to_step(Conversation(folder, session_id, agent_id), step_id)


def abort_workflow(folder: Path, explanation: str, session_id: str = _SESSION, agent_id: str = "") -> stack.Aborted:
    if not explanation.strip():
        raise UsageError("'explanation' is blank. Say why the workflow is aborted.")
    return stack.abort(Conversation(folder, session_id, agent_id), explanation)


def get_active_workflow(folder: Path, session_id: str = _SESSION, agent_id: str = "") -> stack.Active:
    return stack.active(Conversation(folder, session_id, agent_id))
