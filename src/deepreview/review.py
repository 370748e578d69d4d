"""The whole road: collect the change, load the policy, check, plan, ask the panel, judge, and save the report."""

from collections.abc import Sequence

from deepreview.base.options import Options
from deepreview.base.results import Result
from deepreview.base.task import Task
from deepreview.checks.outcome import CheckOutcome
from deepreview.panel.budget import Budget
from deepreview.panel.choose import choose_panel
from deepreview.panel.progress import Progress
from deepreview.stages.checking import available_checks, check
from deepreview.stages.concluding import Interrupted, conclude
from deepreview.stages.hearing import Hearing
from deepreview.stages.recording import record_review
from deepreview.stages.selection import select
from deepreview.stages.session import Session, open_session
from deepreview.stages.tasking import left_out_of_general, tasks_to_review


def run_review(options: Options, progress: Progress | None = None, budget: Budget | None = None) -> Result:
    session = open_session(options)
    selection = select(session, available_checks(session), built_in=True)
    checked = check(session, selection.checks) + left_out_of_general(session, selection)
    tasks = tasks_to_review(session, selection, checked)
    only_checks = bool(options.rules and selection.checks and session.change.files)
    return record_review(session, review_tasks(session, tasks, checked, progress, budget, only_checks=only_checks))


def review_tasks(
    session: Session,
    tasks: Sequence[Task],
    checked: CheckOutcome,
    progress: Progress | None = None,
    budget: Budget | None = None,
    *,
    only_checks: bool = False,
) -> Result:
    """The middle of the road, which workflow gates take too. Raises Interrupted, with the result so far."""
    hearing = Hearing(session, choose_panel(session.options, session.config), tasks, progress or Progress(), budget)
    heard = hearing.rehearse() if session.options.dry_run else hearing.hold(checked.findings)
    result = conclude(session, checked, heard, checks_suffice=only_checks)
    if heard.interrupt:
        raise Interrupted(record_review(session, result)) from heard.interrupt
    return result
