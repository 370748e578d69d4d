"""The main job: collect the change, check it, plan, ask the panel, judge, and give the verdict."""

from collections.abc import Sequence

from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.selected import available_checks, check
from deepreview.findings.ranking import ranked
from deepreview.findings.standing import rule_key
from deepreview.ledger import Ledger
from deepreview.model.options import Options
from deepreview.model.results import Result
from deepreview.model.task import Task
from deepreview.open_findings import Covers, OpenFindings, rules_covered
from deepreview.panel.asking import ask_panel, panel_result
from deepreview.panel.budget import Budget
from deepreview.panel.choose import choose_panel
from deepreview.panel.client import ReviewerClient
from deepreview.panel.progress import Progress
from deepreview.panel.scheduler import Scheduler
from deepreview.panel.verify import verify
from deepreview.prompts.follow_up import recurring_hints
from deepreview.prompts.prompt import Prompter
from deepreview.proof.choose import choose_sandbox
from deepreview.proof.prover import Prover
from deepreview.result.conclude import Interrupted
from deepreview.result.conclude_review import conclude_review
from deepreview.result.record import record_review
from deepreview.store.recurring import recurring_patterns
from deepreview.tasks.for_review import left_out_of_general, tasks_to_review
from deepreview.tasks.selection import select
from deepreview.workspace import Workspace, open_workspace


def run_review(options: Options, progress: Progress | None = None, budget: Budget | None = None) -> Result:
    return review_workspace(open_workspace(options), progress, budget)


def review_workspace(
    workspace: Workspace, progress: Progress | None = None, budget: Budget | None = None, ledger: Ledger | None = None
) -> Result:
    """Pass a ledger that was made with events from outside, or to read its events afterwards."""
    selection = select(workspace, available_checks(workspace), built_in=True)
    checked = check(workspace, selection.checks) + left_out_of_general(workspace, selection)
    tasks = tasks_to_review(workspace, selection, checked)
    covers = rules_covered(workspace, selection.rule_keys)
    only_checks = bool(workspace.options.rules and selection.checks and workspace.change.files)
    result = review_tasks(workspace, tasks, checked, progress, budget, ledger, covers, only_checks=only_checks)
    return record_review(workspace, result)


def review_tasks(
    workspace: Workspace,
    tasks: Sequence[Task],
    checked: CheckOutcome,
    progress: Progress | None = None,
    budget: Budget | None = None,
    ledger: Ledger | None = None,
    covers: Covers | None = None,
    *,
    only_checks: bool = False,
) -> Result:
    """The part that workflow gates share. Raises Interrupted, with the result so far."""
    sandbox = choose_sandbox(workspace)
    options, config = workspace.options, workspace.config
    panel = choose_panel(options, config)
    client = ReviewerClient(workspace, budget, progress or Progress())
    prompter = Prompter(workspace.change, recurring_hints(recurring_patterns(workspace.policy_tree)))
    ledger = ledger or Ledger(workspace)
    covers = covers or {rule_key(task.rule) for task in tasks}.__contains__
    open_findings = OpenFindings(workspace, ledger, covers, panel.ids_by_digest)
    gives_verdict = not (options.dry_run or options.shard)
    prover = Prover(workspace, sandbox, panel, client, open_findings) if sandbox and gives_verdict else None

    with client.progress:
        if prover:
            prover.rerun_saved()
        schedule = Scheduler(workspace, panel, tasks, prompter, client, open_findings)
        outcomes = ask_panel(workspace, panel, schedule, client, open_findings)
        judged = open_findings.judge(outcomes, checked.findings)
        open_findings.record(judged)
        if prover:
            judged = ranked(prover.prove(judged), config.block_on)
        if options.verify and not options.dry_run:
            judged = ranked(verify(judged, panel, prompter, client, ledger), config.block_on)

    answered = panel_result(workspace, panel, schedule, client, outcomes)
    findings = [entry.finding for entry in judged]
    result = conclude_review(workspace, checked, findings, answered, open_findings, checks_suffice=only_checks)
    if client.interrupt:
        raise Interrupted(record_review(workspace, result)) from client.interrupt
    return result
