"""`--verify`: another reviewer tries to disprove each blocking finding that the panel does not agree on."""

from collections.abc import Sequence

from msgspec.structs import replace

from deepreview.findings.findings import Judged
from deepreview.model.results import Finding
from deepreview.model.task import Task
from deepreview.panel.budget import Budget, RefusedError
from deepreview.panel.choose import Panel, PanelMember
from deepreview.panel.sitting import Sitting
from deepreview.problems import Problem
from deepreview.prompts.claims import show_claims
from deepreview.prompts.templates import wording
from deepreview.reviewers.protocol import ReviewerError
from deepreview.system.parallel import in_parallel
from deepreview.text.encoding import digest
from deepreview.text.strings import one_line


def verify(
    judged: Sequence[Judged], tasks: Sequence[Task], sitting: Sitting, at_once: int, budget: Budget
) -> list[Finding]:
    by_id = {task.id: task for task in tasks}

    def tested(entry: Judged) -> Finding:
        finding = entry.finding
        if not finding.blocking or finding.confidence == "high" or finding.task is None:
            return finding
        try:
            return _put_to_the_test(entry, by_id[finding.task], sitting)
        except (ReviewerError, RefusedError) as error:
            message = f"The finding {finding.id} was not verified, and stands. {error}"
            sitting.answering.problems.append(Problem("warning", message, finding.path, finding.line))
            return finding

    return in_parallel(tested, judged, at_once, budget.cancel)


def _put_to_the_test(entry: Judged, task: Task, sitting: Sitting) -> Finding:
    finding, answering = entry.finding, sitting.answering
    seat = _second_opinion(entry, sitting.panel)
    claim = replace(next(claim for _, claim in entry.claims if claim.title == finding.title), earlier_id=finding.id)
    prompt = answering.prompter.about_task(
        task, "\n\n".join([wording("verify"), show_claims([claim]), wording("answer")])
    )
    question = digest("verify", task.id, seat.identity, finding.id, claim.title, claim.detail)
    answer = answering.ask_once(question, lambda: answering.caller.ask(seat, task, prompt))
    for resolution in answer.resolved:
        if resolution.id == finding.id and resolution.why.strip():
            remark = f"Disproved by {seat.voice.name}: {one_line(resolution.why, 2000)}"
            return replace(finding, severity="note", blocking=False, remark=remark)
    return finding


def _second_opinion(entry: Judged, panel: Panel) -> PanelMember:
    """A reviewer that did not report the finding: another model if there is one, else the same in its other stance."""
    reporters = {voice for voice, _ in entry.claims}
    their_models = {seat.identity for seat in panel.everyone if seat.voice in reporters}
    others = [seat for seat in panel.everyone if seat.reviewer and seat.voice not in reporters]
    if not others:
        raise ReviewerError("unavailable", "That needs a second reviewer on the panel.")
    return min(others, key=lambda seat: seat.identity in their_models)
