"""What an agent is told when it begins a step."""

from msgspec import Struct

from deepreview.policy.jobs import Jobs, JobWorkflow
from deepreview.policy.jobs_file import Step
from deepreview.policy.schemas import requirement_list
from deepreview.problems import UsageError
from deepreview.workflows.state import Conversation, Run


class InputBrief(Struct, frozen=True):
    name: str
    type: str
    description: str
    value: str | list[str] | None
    required: bool


class OutputBrief(Struct, frozen=True):
    name: str
    type: str
    description: str
    required: bool


class Briefing(Struct, frozen=True, kw_only=True):
    session_id: str
    step_id: str
    project_root: str
    job_dir: str
    step_instructions: str
    common_job_info: str
    step_inputs: list[InputBrief]
    step_expected_outputs: list[OutputBrief]


def brief(conversation: Conversation, jobs: Jobs, run: Run) -> Briefing:
    """Raises UsageError if the job no longer has this step."""
    workflow, step = current_step(jobs, run)
    arguments = workflow.job.arguments
    return Briefing(
        session_id=conversation.session_id,
        step_id=step.name,
        project_root=str(conversation.root),
        job_dir=str(workflow.job.folder),
        step_instructions=_instructions(jobs, workflow, step, run),
        common_job_info=workflow.definition.common_info,
        step_inputs=[
            InputBrief(name, arguments[name].type, arguments[name].description, run.values.get(name), use.required)
            for name, use in step.inputs.items()
        ],
        step_expected_outputs=[
            OutputBrief(name, arguments[name].type, arguments[name].description, use.required)
            for name, use in step.outputs.items()
        ],
    )


def current_step(jobs: Jobs, run: Run) -> tuple[JobWorkflow, Step]:
    try:
        workflow = jobs.find(run.job, run.workflow)
    except UsageError as error:
        raise UsageError(f"{error} {run.label} waits at '{run.step}': mend its job.yml, or abort it.") from None
    if run.step not in workflow.steps:
        raise UsageError(
            f"{workflow.job.top.path} was edited, and {run.label} no longer has the step '{run.step}'. "
            "Restore it, choose a step with deepwork_go_to_step, or abort the workflow."
        )
    return workflow, workflow.steps[run.step]


def how_to_invoke(workflow: JobWorkflow) -> str:
    call = f"deepwork_start_workflow with job_name '{workflow.job.name}' and workflow_name '{workflow.name}'"
    if agent := workflow.definition.agent:
        return (
            f"Start a subagent of type '{agent}'. Give it the goal and the inputs, and tell it to call {call}, "
            "under an agent_id of its own, and to follow the steps to the end."
        )
    return f"Call {call}, then follow the steps that it returns."


def _instructions(jobs: Jobs, workflow: JobWorkflow, step: Step, run: Run) -> str:
    paragraphs = [step.instructions.strip() or _delegation(jobs, workflow, step)]
    if missing := [name for name, use in step.inputs.items() if use.required and name not in run.values]:
        paragraphs.append(f"These inputs have no value yet; find them out or ask the user: {', '.join(missing)}.")
    if step.process_requirements:
        paragraphs.append(
            "When you call deepwork_finished_step, say in work_summary how you met each of these:\n"
            + requirement_list(step.process_requirements)
        )
    return "\n\n".join(paragraphs)


def _delegation(jobs: Jobs, workflow: JobWorkflow, step: Step) -> str:
    assert step.sub_workflow
    try:
        called = jobs.sub_workflow(workflow, step)
    except UsageError as error:
        return f"This step's sub-workflow '{step.sub_workflow.workflow_name}' cannot be run. {error} Tell the user."
    assert called
    return (
        f"The workflow {called} does this step. {how_to_invoke(called)} "
        "When it is complete, call deepwork_finished_step once more, with this step's outputs."
    )
