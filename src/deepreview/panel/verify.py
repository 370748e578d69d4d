"""`--verify`: another reviewer tries to disprove each blocking finding that the panel does not agree on."""

from collections.abc import Sequence

from deepreview.findings.judge import Judged
from deepreview.ledger import Ledger
from deepreview.model.rules import Rule
from deepreview.model.task import Task
from deepreview.panel.budget import RefusedError
from deepreview.panel.choose import Panel, PanelMember
from deepreview.panel.client import ReviewerClient
from deepreview.panel.question import FINDINGS, Question
from deepreview.problems import Problem
from deepreview.prompts.claims import question_about
from deepreview.prompts.prompt import Prompter
from deepreview.reviewers.protocol import ReviewerError
from deepreview.text.encoding import digest
from deepreview.text.strings import one_line


def verify(
    judged: Sequence[Judged], panel: Panel, prompter: Prompter, client: ReviewerClient, ledger: Ledger
) -> list[Judged]:
    def tested(entry: Judged) -> Judged:
        try:
            return _put_to_the_test(entry, _second_opinion(entry, panel), prompter, client, ledger)
        except (ReviewerError, RefusedError) as error:
            finding = entry.finding
            message = f"The finding {finding.id} was not verified, and stands. {error}"
            client.problems.append(Problem("warning", message, finding.path, finding.line))
            return entry

    # What is settled of one rule's finding is settled of its copies.
    settled = {entry.finding.same_as or entry.finding.id for entry in judged if _is_beyond_doubt(entry)}
    doubtful = [
        entry
        for entry in judged
        if entry.finding.blocking and entry.reports and (entry.finding.same_as or entry.finding.id) not in settled
    ]
    results = {entry.finding.id: entry for entry in client.each(tested, doubtful).values()}
    return [results.get(entry.finding.id, entry) for entry in judged]


def task_about(entry: Judged, ledger: Ledger) -> Task:
    """The task whose code a question about this finding shows. One that is in no task any more gets its own file."""
    if entry.task:
        return entry.task
    file = ledger.today.run.locator.file(entry.finding.path)
    rule = Rule(name=entry.finding.rule, description="", instructions="")
    return Task(id=f"finding--{entry.finding.id}", rule=rule, files=(file,) if file else (), basis="")


def _is_beyond_doubt(entry: Judged) -> bool:
    proof = entry.finding.proof
    return entry.finding.blocking and (entry.finding.confidence == "high" or bool(proof and proof.status == "proven"))


def _put_to_the_test(
    entry: Judged, member: PanelMember, prompter: Prompter, client: ReviewerClient, ledger: Ledger
) -> Judged:
    finding, task = entry.finding, task_about(entry, ledger)
    question = Question(
        id=f"verify--{finding.id}",
        label=f"verifying {finding.id}",
        key=digest("verify", task.id, ledger.today.fingerprint, finding.id, finding.title, finding.detail),
        prompt=prompter.about_task(task, question_about("verify", [entry.claim])),
        form=FINDINGS,
        asked=ledger.asked(),
    )
    client.progress.started(member.id, question.label)
    answer = client.ask(member, question).value
    why = next((one.why for one in answer.resolved if one.id == finding.id and one.why.strip()), None)
    client.progress.finished(member.id, question.label, "disproved" if why else "it stands")
    if why is None:
        return entry
    return entry.changed(severity="note", remark=f"Disproved by {member.id.name}: {one_line(why, 2000)}")


def _second_opinion(entry: Judged, panel: Panel) -> PanelMember:
    """A reviewer that did not report the finding: another model if there is one, else the same in its other stance."""
    reporters = {report.reviewer for report in entry.reports}
    their_models = {member.identity for member in panel.everyone if member.id in reporters}
    others = [member for member in panel.everyone if member.reviewer and member.id not in reporters]
    if not others:
        raise ReviewerError("unavailable", "That needs a second reviewer on the panel.")
    return min(others, key=lambda member: member.identity in their_models)
