"""One `job.yml`: its shape, and what must hold within it."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from deepreview.policy.deepreview_file import AdditionalContext
from deepreview.policy.shapes import decode
from deepreview.policy.yaml_file import Value
from deepreview.problems import suggestion

_OLD_FORMAT_KEYS = ("steps", "version")


class OutputReview(Struct, frozen=True, forbid_unknown_fields=True):
    """What a reviewer checks in an output before the step may end."""

    strategy: Literal["individual", "matches_together"]
    instructions: Annotated[str, Meta(min_length=1)]
    review_depth: Annotated[Literal["lightweight"], Meta(description="Leaves out the common job info.")] | None = None
    agent: dict[str, str] = field(default_factory=dict)
    additional_context: AdditionalContext = AdditionalContext()


class StepArgument(Struct, frozen=True, forbid_unknown_fields=True):
    """A value that steps take or give. A `file_path` is one path or a list."""

    name: str
    type: Literal["string", "file_path"]
    description: str = ""
    json_schema: dict[str, Any] | None = None
    review: OutputReview | None = None


class StepInput(Struct, frozen=True, forbid_unknown_fields=True):
    required: bool = True


class StepOutput(Struct, frozen=True, forbid_unknown_fields=True):
    """A `review` here comes on top of the argument's own."""

    required: bool = True
    review: OutputReview | None = None


class SubWorkflow(Struct, frozen=True, forbid_unknown_fields=True):
    """The workflow that does this step. It is of the same job unless `workflow_job` names another."""

    workflow_name: str
    workflow_job: str | None = None


class Step(Struct, frozen=True, forbid_unknown_fields=True):
    """A step has either `instructions` or `sub_workflow`."""

    name: str
    instructions: str = ""
    sub_workflow: SubWorkflow | None = None
    inputs: dict[str, StepInput] = field(default_factory=dict)
    outputs: dict[str, StepOutput] = field(default_factory=dict)
    process_requirements: dict[str, str] = field(default_factory=dict)


class Workflow(Struct, frozen=True, forbid_unknown_fields=True):
    """Steps that an agent takes in order. With `agent`, a subagent of that type takes them."""

    steps: tuple[Step, ...]
    summary: str = ""
    agent: str | None = None
    common_info: str = field(default="", name="common_job_info_provided_to_all_steps_at_runtime")
    post_workflow_instructions: str = ""


class JobFile(Struct, frozen=True, forbid_unknown_fields=True):
    """Workflows, and the values that their steps pass on."""

    name: str
    workflows: dict[str, Workflow]
    summary: str = ""
    step_arguments: tuple[StepArgument, ...] = ()


def read_job_file(top: Value) -> JobFile:
    """Raises PolicyError."""
    for key, value in top.mapping().items():
        if key in _OLD_FORMAT_KEYS:
            raise value.error(
                f"This job is in the old format: it has a top-level '{key}'. Remove 'version', put the steps under "
                "'workflows.<name>.steps', and declare their inputs and outputs under 'step_arguments'."
            )
    job = decode(top, JobFile)
    _check_names((argument.name for argument in job.step_arguments), top.at("step_arguments"), "step argument")
    if not job.workflows:
        raise top.at("workflows").error("A job needs at least one workflow.")
    for name, workflow in job.workflows.items():
        steps = top.at("workflows", name, "steps")
        if not workflow.steps:
            raise steps.error(f"The workflow '{name}' needs at least one step.")
        _check_names((step.name for step in workflow.steps), steps, "step")
        for step, where in zip(workflow.steps, steps.items(), strict=True):
            _check_step(job, step, where)
    return job


def _check_names(names: Iterable[str], where: Value, noun: str) -> None:
    lines: dict[str, int] = {}
    for name, item in zip(names, where.items(), strict=True):
        if name in lines:
            raise item.error(f"The {noun} '{name}' is repeated; it is also on line {lines[name]}. Rename one.")
        lines[name] = item.line


def _check_step(job: JobFile, step: Step, where: Value) -> None:
    if bool(step.instructions.strip()) == bool(step.sub_workflow):
        raise where.error(f"The step '{step.name}' needs either 'instructions' or 'sub_workflow', and not both.")
    declared = [argument.name for argument in job.step_arguments]
    for key, names in (("inputs", step.inputs), ("outputs", step.outputs)):
        for name in names:
            if name not in declared:
                raise where.at(key, name).error(f"'{name}' is not in 'step_arguments'. {suggestion(name, declared)}")
    if (sub := step.sub_workflow) and sub.workflow_job in (None, job.name) and sub.workflow_name not in job.workflows:
        hint = suggestion(sub.workflow_name, job.workflows)
        raise where.at("sub_workflow").error(f"This job has no workflow '{sub.workflow_name}'. {hint}")
