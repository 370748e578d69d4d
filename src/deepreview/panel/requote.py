"""Asks once for the quotes of critical findings that were not found in the code."""

from collections.abc import Sequence

from msgspec.structs import replace

from deepreview.findings.ground import QuoteLocator
from deepreview.model.answers import Answer, Claim
from deepreview.model.task import Task
from deepreview.panel.budget import RefusedError
from deepreview.panel.choose import PanelMember
from deepreview.panel.client import ReviewerClient
from deepreview.panel.question import Question
from deepreview.prompts.claims import question_about
from deepreview.prompts.prompt import Prompter
from deepreview.reviewers.protocol import ReviewerError
from deepreview.store.answers import Answered
from deepreview.text.encoding import digest


def unfound_criticals(answer: Answer) -> list[Claim]:
    return [claim for claim in answer.findings if claim.severity == "critical" and claim.grounded is False]


def misquoted(answer: Answer, member: PanelMember) -> list[Claim]:
    return [] if answer.requoted or member.reviewer is None else unfound_criticals(answer)


def with_corrected_quotes(
    answered: Answered[Answer],
    task: Task,
    review: Question[Answer],
    member: PanelMember,
    client: ReviewerClient,
    prompter: Prompter,
    locator: QuoteLocator,
) -> Answered[Answer]:
    """`answered` is the grounded answer to `review`. It is already cached, so a limit here loses nothing."""
    wrong = misquoted(answered.value, member)
    if not wrong:
        return answered
    question = replace(
        review,
        key=digest("requote", review.key, answered.asked.time),
        prompt=prompter.about_task(task, question_about("requote", wrong)),
        is_whole=lambda answer: True,
    )
    try:
        again = client.ask(member, question).value
    except RefusedError:
        return answered
    except ReviewerError:
        again = Answer()
    offers = [locator.ground(claim, task.files) for claim in again.findings]
    offers = [offer for offer in offers if offer.grounded]
    alone = len(wrong) == len(again.findings) == 1
    claims = [_corrected(claim, offers, alone) if claim in wrong else claim for claim in answered.value.findings]
    corrected = replace(answered, value=replace(answered.value, findings=tuple(claims), requoted=True))
    if review.is_whole(corrected.value):
        client.keep(member, review.rule, review.key, corrected)
    return corrected


def _corrected(claim: Claim, offers: Sequence[Claim], alone: bool) -> Claim:
    for offer in offers:
        if alone or offer.title.strip().lower() == claim.title.strip().lower():
            return replace(offer, severity=claim.severity, title=claim.title, detail=claim.detail, fix=claim.fix)
    return claim
