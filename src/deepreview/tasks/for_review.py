"""The tasks of a `review`: `general` first, and then the rules'."""

from collections.abc import Sequence

from msgspec.structs import replace

from deepreview.checks.outcome import CheckOutcome
from deepreview.model.change import FileChange
from deepreview.model.rules import Section
from deepreview.model.task import Task
from deepreview.policy.guidelines import configured_guidelines, load_guidelines
from deepreview.policy.health_report import fresh_health_report
from deepreview.problems import Skipped
from deepreview.prompts.prompt import Prompter
from deepreview.prompts.templates import wording
from deepreview.tasks.general import entropy_task, general_task
from deepreview.tasks.matching import make_tasks
from deepreview.tasks.selection import Selection
from deepreview.tasks.split import only_contracts
from deepreview.workspace import Workspace

_MAX_HEALTH_REPORT = 50_000


def tasks_to_review(workspace: Workspace, selection: Selection, checked: CheckOutcome) -> list[Task]:
    change, options = workspace.change, workspace.options
    files = [file for file in change.files if not workspace.left_out.reason(file)]
    # A contract that was asked for is judged, even where `general` does not run.
    demanded = options.contract is not None and bool(workspace.contracts)
    # Whether or not `general` runs, an edit to one of these is an edit to policy.
    workspace.policy_paths.update(configured_guidelines(workspace.policy_tree, workspace.config.guidelines))
    tasks = []
    if selection.general and files:
        tasks.append(_general(workspace, files, checked))
    elif demanded:
        tasks.append(only_contracts(_general(workspace, files, checked), Prompter(change)))
    if selection.entropy and (present := [file for file in files if file.new]):
        tasks.append(entropy_task(change, present, workspace.left_out, options.focus))
    return tasks + make_tasks(change, selection.rules, options.focus)


def left_out_of_general(workspace: Workspace, selection: Selection) -> CheckOutcome:
    skipped = []
    for file in workspace.change.files if selection.general else ():
        if reason := workspace.left_out.reason(file):
            skipped.append(Skipped(file.path, reason))
    return CheckOutcome(skipped=tuple(skipped))


def _general(workspace: Workspace, files: Sequence[FileChange], checked: CheckOutcome) -> Task:
    guidelines, problems = load_guidelines(workspace.policy_tree, workspace.config.guidelines, files)
    workspace.problems += problems
    for guideline in guidelines:
        workspace.policy_paths.update(workspace.policy_tree.trace(guideline.path))
    standards, focus = _standards(workspace), workspace.options.focus
    task = general_task(workspace.change, files, standards, workspace.contracts, checked.findings, focus, guidelines)
    return replace(task, left_out=workspace.left_out.reason)


def _standards(workspace: Workspace) -> list[Section]:
    """What the project says about its own architecture."""
    # The receipts are not in git, so no base branch vouches for them.
    health = (
        None if workspace.options.base_policy else fresh_health_report(workspace.policy_tree, workspace.change.head)
    )
    if health and len(health) > _MAX_HEALTH_REPORT:
        health = f"{health[:_MAX_HEALTH_REPORT]}\n{wording('cut', cap=_MAX_HEALTH_REPORT)}"
    texts = {"architecture": workspace.architecture.text, "fitness": workspace.fitness.text, "health": health or ""}
    return [
        Section(wording(f"{name}_title"), text, wording(f"{name}_lead")) for name, text in texts.items() if text.strip()
    ]
