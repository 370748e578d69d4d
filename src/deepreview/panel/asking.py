"""The panel's part of a review, from the tasks to what each reviewer did."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from deepreview.model.answers import Claim, Usage
from deepreview.model.outcome import Attempt, Outcome, PanelResult
from deepreview.model.results import Estimate, ReviewerResult, ReviewerStatus, TaskResult
from deepreview.model.task import Task
from deepreview.open_findings import OpenFindings
from deepreview.panel.choose import NO_REVIEWER, Panel, PanelMember
from deepreview.panel.client import ReviewerClient, estimated_tokens
from deepreview.panel.host import WaitingError
from deepreview.panel.scheduler import Scheduler
from deepreview.problems import Problem
from deepreview.workspace import Workspace

NOT_INSTALLED = "It is not installed."
_CODEX_HINT = (
    "Codex is not installed, so Claude reviews alone. With it (npm install -g @openai/codex), a second model "
    "reviews each change too, once as an adversary. This is said only once."
)
_GOES_ON = "The answers so far are kept, and the next run goes on from here."


def ask_panel(
    workspace: Workspace, panel: Panel, schedule: Scheduler, client: ReviewerClient, open_findings: OpenFindings
) -> list[Outcome]:
    """Makes the calls that are needed, and keeps what the next run will need."""
    if workspace.options.dry_run:
        return schedule.outcomes("A dry run asks nobody.")
    if schedule.tasks or schedule.pending:
        _announce(workspace, panel, schedule, client)
    schedule.run()
    outcomes = schedule.outcomes("The run was interrupted.")
    failed = schedule.failed_members()
    if workspace.options.no_cache and not client.interrupt:
        finished = [digest for member in panel.everyone if member not in failed for digest in member.digests]
        open_findings.ledger.drop_what_was_set_aside(finished, open_findings.covers)
    # What follows says that a task needs no more review, which is true only with its findings written down.
    if open_findings.ledger.is_saved:
        with client.saving():
            _record_rounds(panel, schedule, open_findings)
            _record_reviewed(workspace, schedule.parts, outcomes)
    return outcomes


def panel_result(
    workspace: Workspace, panel: Panel, schedule: Scheduler, client: ReviewerClient, outcomes: Sequence[Outcome]
) -> PanelResult:
    """Call after the last question, so that its cost is counted."""
    client.finish()
    attempts = defaultdict(list)
    for attempt in (*(a for outcome in outcomes for a in outcome.attempts), *schedule.follow_up_attempts):
        attempts[attempt.reviewer].append(attempt)
    estimates = _estimates(panel, schedule) if workspace.options.dry_run else {}
    reviewers = [
        _reviewer_result(member, attempts[member.id], client, schedule, estimates.get(member))
        for member in panel.everyone
    ]
    for absent in panel.absent:
        reviewers.append(
            ReviewerResult(name=absent.name, stance=absent.stance, status="not_performed", error=NOT_INSTALLED)
        )
    task_ids = {outcome.task.id for outcome in outcomes}
    failed = [a.reviewer for own in attempts.values() for a in own if a.error and not a.refused]
    return PanelResult(
        outcomes=tuple(outcomes),
        reviewers=tuple(reviewers),
        waiting=tuple(_waiting(name, label) for name, label in client.waiting.items() if name not in task_ids),
        problems=tuple(_problems(panel, schedule.tasks, client)),
        missing=() if workspace.options.dry_run or client.interrupt else tuple(dict.fromkeys(failed)),
        is_saved=client.is_saved,
    )


def _announce(workspace: Workspace, panel: Panel, schedule: Scheduler, client: ReviewerClient) -> None:
    if panel.absent and not workspace.config.codex_notified:
        with client.saving():
            if workspace.cache.first_time("codex"):
                client.progress.hint(_CODEX_HINT)
    waiting = schedule.waiting_for_each()
    pending = {member.id: waiting[member] for member in panel.everyone}
    destinations = {member.id: member.destination for member in panel.everyone}
    client.progress.begin(workspace.change, pending, destinations, schedule.cached)


def _record_rounds(panel: Panel, schedule: Scheduler, open_findings: OpenFindings) -> None:
    parts = [task for task in schedule.parts if task.rule.is_general]
    for member in panel.members if schedule.rounds else ():
        attempts = [schedule.attempts.get((part, member)) for part in parts]
        answers = [attempt.answer for attempt in attempts if attempt and attempt.answer and not attempt.awaits_quote]
        if schedule.rounds and len(answers) == len(parts):
            claims: list[Claim] = [note for answer in answers for note in answer.findings]
            for standing in open_findings.standings():
                if standing.history.reviewer in member.digests and standing.rule == ("", parts[0].rule.name):
                    claims.append(standing.claim)
            schedule.rounds.record(member, claims)


def _record_reviewed(workspace: Workspace, parts: Iterable[Task], outcomes: Sequence[Outcome]) -> None:
    """Tells `plan` which rule tasks were answered. One that was split needs every part of it answered."""
    answered = {outcome.task for outcome in outcomes if outcome.is_answered}
    is_whole: dict[str, bool] = {}
    for task in parts:
        if task.rule.source:
            whole_id = task.part_of or task.id
            is_whole[whole_id] = is_whole.get(whole_id, True) and task in answered
    for task_id in filter(is_whole.get, is_whole):
        workspace.cache.record_review(task_id)


def _estimates(panel: Panel, schedule: Scheduler) -> dict[PanelMember, Estimate]:
    calls, tokens = Counter[PanelMember](), Counter[PanelMember]()
    sections: dict[PanelMember, Counter[str]] = defaultdict(Counter)
    for member, question in schedule.questions():
        if member.reviewer:
            calls[member] += 1
            tokens[member] += estimated_tokens(question.prompt.text)
            sections[member].update(question.prompt.sections)
    return {member: Estimate(calls[member], tokens[member], dict(sections[member])) for member in panel.everyone}


def _reviewer_result(
    member: PanelMember,
    attempts: Sequence[Attempt],
    client: ReviewerClient,
    schedule: Scheduler,
    estimate: Estimate | None,
) -> ReviewerResult:
    usage = client.usage.get(member, Usage())
    error = None if estimate else next((attempt.error for attempt in attempts if attempt.error), None)
    status: ReviewerStatus = "not_performed" if error else "unused"
    if not estimate and any(attempt.answer for attempt in attempts):
        status = "partial" if error else "done"
    return ReviewerResult(
        name=member.id.name,
        stance=member.id.stance,
        status=status,
        error=error,
        usage=usage,
        seconds=round(client.seconds.get(member, 0), 2),
        estimate=estimate,
        destination=member.destination,
        shown=schedule.rounds.said(member) if schedule.rounds else None,
    )


def _waiting(question_id: str, label: str) -> TaskResult:
    waiting = WaitingError(question_id)
    return TaskResult(
        id=question_id, rule=label, files=(), status="incomplete", reason=str(waiting), prompt_file=waiting.prompt_file
    )


def _problems(panel: Panel, tasks: Sequence[Task], client: ReviewerClient) -> list[Problem]:
    problems = list(client.problems)
    if any(not task.obstacle and not panel.lines_for(task) for task in tasks):
        problems.append(Problem("warning", NO_REVIEWER))
    if client.interrupt or client.budget.cancelled:
        problems.append(Problem("error", f"The run was interrupted. {_GOES_ON}"))
    elif client.was_refused:
        problems.append(Problem("error", f"The limit {client.budget.reached} was reached. {_GOES_ON}"))
    return problems
