"""The whole road: collect the change, load the policy, check, plan, ask the panel, judge, and save the report."""

from collections.abc import Sequence

from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.selected import available_checks, check
from deepreview.model.options import Options
from deepreview.model.results import Result
from deepreview.model.task import Task
from deepreview.panel.budget import Budget
from deepreview.panel.choose import choose_panel
from deepreview.panel.hearing import Hearing
from deepreview.panel.progress import Progress
from deepreview.result.conclude import Interrupted, conclude
from deepreview.result.record import record_review
from deepreview.tasks.for_review import left_out_of_general, tasks_to_review
from deepreview.tasks.selection import select
from deepreview.workspace import Workspace, open_workspace


def run_review(options: Options, progress: Progress | None = None, budget: Budget | None = None) -> Result:
    workspace = open_workspace(options)
    selection = select(workspace, available_checks(workspace), built_in=True)
    checked = check(workspace, selection.checks) + left_out_of_general(workspace, selection)
    tasks = tasks_to_review(workspace, selection, checked)
    only_checks = bool(options.rules and selection.checks and workspace.change.files)
    return record_review(workspace, review_tasks(workspace, tasks, checked, progress, budget, only_checks=only_checks))


def review_tasks(
    workspace: Workspace,
    tasks: Sequence[Task],
    checked: CheckOutcome,
    progress: Progress | None = None,
    budget: Budget | None = None,
    *,
    only_checks: bool = False,
) -> Result:
    """The middle of the road, which workflow gates take too. Raises Interrupted, with the result so far."""
    hearing = Hearing(
        workspace, choose_panel(workspace.options, workspace.config), tasks, progress or Progress(), budget
    )
    heard = hearing.rehearse() if workspace.options.dry_run else hearing.hold(checked.findings)
    result = conclude(workspace, checked, heard, checks_suffice=only_checks)
    if heard.interrupt:
        raise Interrupted(record_review(workspace, result)) from heard.interrupt
    return result
