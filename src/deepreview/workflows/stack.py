"""The moves of a workflow: start, finish a step, go back, abort. A move that fails changes nothing."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Literal

from msgspec import Struct

from deepreview.model.results import PlannedTask
from deepreview.policy.jobs import Jobs, JobWorkflow
from deepreview.policy.jobs_file import Step
from deepreview.problems import UsageError, suggestion
from deepreview.text.strings import count
from deepreview.workflows.briefing import Briefing, brief, current_step
from deepreview.workflows.delivery import Delivery
from deepreview.workflows.state import Conversation, Override, Run, State, Values
from deepreview.workflows.values import read_inputs, read_outputs

MAX_DEPTH = 20


class Position(Struct, frozen=True):
    workflow: str
    step: str


class Started(Struct, frozen=True):
    begin_step: Briefing
    stack: list[Position]


class StepEnd(Struct, frozen=True, kw_only=True):
    status: Literal["needs_work", "next_step", "workflow_complete"]
    feedback: str | None = None
    tasks: tuple[PlannedTask, ...] = ()
    # After a sub-workflow, the step that called it.
    begin_step: Briefing | None = None
    summary: str | None = None
    all_outputs: Values | None = None
    post_workflow_instructions: str | None = None
    overrides: tuple[Override, ...] = ()
    stack: list[Position]


class WentBack(Struct, frozen=True):
    begin_step: Briefing
    invalidated_steps: list[str]
    stack: list[Position]


class Aborted(Struct, frozen=True, kw_only=True):
    aborted_workflow: str
    aborted_step: str
    resumed_workflow: str | None
    resumed_step: str | None
    summary: str
    overrides: tuple[Override, ...]
    stack: list[Position]


class Active(Struct, frozen=True):
    """`problem` says why a workflow that is under way has no `begin_step`."""

    stack: list[Position]
    goal: str | None = None
    begin_step: Briefing | None = None
    problem: str | None = None


def start(
    conversation: Conversation, goal: str, job_name: str, workflow_name: str | None, inputs: Mapping[str, object]
) -> Started:
    jobs = Jobs(conversation.root)
    workflow = jobs.find(job_name, workflow_name)
    if loop := jobs.loop_from(workflow):
        raise UsageError(loop)
    given = read_inputs(conversation.root, workflow.job, inputs)
    conversation.prune_old()
    with conversation.editing(replace_damaged=True) as state:
        if len(state.stack) >= MAX_DEPTH:
            raise UsageError(f"{MAX_DEPTH} workflows are open, which is the limit. Finish or abort one first.")
        values = _handed_down(jobs, state, workflow) | given
        first = workflow.definition.steps[0].name
        state.stack.append(Run(job=workflow.job.name, workflow=workflow.name, step=first, goal=goal, inputs=values))
        return Started(brief(conversation, jobs, state.stack[-1]), _positions(state))


def finish_step(
    conversation: Conversation, outputs: Mapping[str, object], work_summary: str, override_reason: str
) -> StepEnd:
    meant = _innermost(conversation.read())
    with conversation.editing() as state:
        if state.stack[-1:] != [meant]:
            raise UsageError(f"Another call moved the workflow on from '{meant.step}', so this one did nothing.")
        jobs, run = Jobs(conversation.root), state.stack[-1]
        workflow, step = current_step(jobs, run)
        delivered = read_outputs(conversation.root, workflow.job, step, outputs)
        if reason := override_reason.strip():
            run.overrides.append(Override(run.label, step.name, reason))
        else:
            from deepreview.workflows.gate import run_gate

            inputs = {name: run.values[name] for name in step.inputs if name in run.values}
            if held := run_gate(Delivery(conversation.root, workflow, step, inputs, delivered, work_summary.strip())):
                return StepEnd(status="needs_work", feedback=held.feedback, tasks=held.tasks, stack=_positions(state))
            if skipped := _skipped_sub_workflow(jobs, workflow, step, run):
                run.overrides.append(Override(run.label, step.name, f"Its sub-workflow {skipped} was not completed."))
        run.finished[step.name] = delivered
        if following := _first_unfinished(workflow, run):
            run.move_to(following)
            return StepEnd(status="next_step", begin_step=brief(conversation, jobs, run), stack=_positions(state))
        return _complete(conversation, jobs, state, workflow)


def _complete(conversation: Conversation, jobs: Jobs, state: State, workflow: JobWorkflow) -> StepEnd:
    run = state.stack[-1]
    summary = _end(state, f"The workflow {run.label} is complete, after {count(len(run.finished), 'step')}.")
    if state.stack:
        state.stack[-1].completed_within.append(run.label)
    return StepEnd(
        status="workflow_complete",
        summary=summary,
        all_outputs=run.outputs,
        post_workflow_instructions=workflow.definition.post_workflow_instructions or None,
        overrides=tuple(run.overrides),
        begin_step=_active(conversation, jobs, state).begin_step,
        stack=_positions(state),
    )


def go_to_step(conversation: Conversation, target: str) -> WentBack:
    _innermost(conversation.read())
    with conversation.editing() as state:
        jobs, run = Jobs(conversation.root), _innermost(state)
        workflow = jobs.find(run.job, run.workflow)
        if target not in workflow.steps:
            raise UsageError(f"{run.label} has no step '{target}'. {suggestion(target, workflow.steps)}")
        reached = [*run.finished, run.step]
        # A step that an edit of the job put before the current one counts as reached.
        if target not in reached and target != _first_unfinished(workflow, run):
            raise UsageError(f"'{target}' lies ahead of the current step, '{run.step}'. A workflow only goes back.")
        invalidated = reached[reached.index(target) :] if target in reached else [run.step]
        run.finished = {name: outputs for name, outputs in run.finished.items() if name not in invalidated}
        run.move_to(target)
        return WentBack(brief(conversation, jobs, run), invalidated, _positions(state))


def abort(conversation: Conversation, explanation: str) -> Aborted:
    _innermost(conversation.read())
    with conversation.editing() as state:
        run = _innermost(state)
        summary = _end(state, f"The workflow {run.label} was aborted at '{run.step}': {explanation.strip()}")
        resumed = state.stack[-1] if state.stack else None
        return Aborted(
            aborted_workflow=run.label,
            aborted_step=run.step,
            resumed_workflow=resumed.label if resumed else None,
            resumed_step=resumed.step if resumed else None,
            summary=summary,
            overrides=tuple(run.overrides),
            stack=_positions(state),
        )


def active(conversation: Conversation) -> Active:
    state = conversation.read()
    return _active(conversation, Jobs(conversation.root), state) if state.stack else Active([])


def _active(conversation: Conversation, jobs: Jobs, state: State) -> Active:
    if not state.stack:
        return Active([])
    run = state.stack[-1]
    try:
        return Active(_positions(state), run.goal, brief(conversation, jobs, run))
    except UsageError as error:
        return Active(_positions(state), run.goal, problem=str(error))


def _innermost(state: State) -> Run:
    if not state.stack:
        last = f" Last: {state.endings[-1]}" if state.endings else ""
        raise UsageError(f"No workflow is active in this conversation. Start one with deepwork_start_workflow.{last}")
    return state.stack[-1]


def _positions(state: State) -> list[Position]:
    return [Position(run.label, run.step) for run in state.stack]


def _first_unfinished(workflow: JobWorkflow, run: Run) -> str | None:
    """Not simply the next in the list, so that editing the job mid-run skips no step and repeats none."""
    return next((name for name in workflow.steps if name not in run.finished), None)


def _skipped_sub_workflow(jobs: Jobs, workflow: JobWorkflow, step: Step, run: Run) -> str | None:
    """Skipping it skips its gates. One that a subagent runs is on another stack, so nothing is known of it."""
    try:
        called = jobs.sub_workflow(workflow, step)
    except UsageError:
        return step.sub_workflow.workflow_name if step.sub_workflow else None
    return str(called) if called and not called.definition.agent and str(called) not in run.completed_within else None


def _handed_down(jobs: Jobs, state: State, workflow: JobWorkflow) -> Values:
    """The inputs of the step that calls this workflow, where the workflow has arguments of the same name and type."""
    with suppress(UsageError):
        run = _innermost(state)
        caller, step = current_step(jobs, run)
        if jobs.sub_workflow(caller, step) == workflow:
            types = {name: argument.type for name, argument in workflow.job.arguments.items()}
            shared = (name for name in step.inputs if types.get(name) == caller.job.arguments[name].type)
            return {name: run.values[name] for name in shared if name in run.values}
    return {}


def _end(state: State, how: str) -> str:
    """Close the innermost workflow. Its overrides pass to the one around it, to be shown when that ends too."""
    run = state.stack.pop()
    if state.stack:
        state.stack[-1].overrides += run.overrides
    lines = [f"- {override.workflow}, step '{override.step}': {override.reason}" for override in run.overrides]
    state.endings.append("\n".join([how, "Quality gates were overridden. Tell the user:", *lines]) if lines else how)
    return state.endings[-1]
