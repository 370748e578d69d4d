"""Gets one reviewer's answer to one task: from the cache, in one call, or in parts."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from deepreview.findings.contracts import answers_every_criterion
from deepreview.findings.follow_up import follow_up
from deepreview.findings.ground import QuoteLocator
from deepreview.model.answers import Answer, Claim
from deepreview.model.outcome import Attempt
from deepreview.model.task import Task
from deepreview.panel.budget import RefusedError
from deepreview.panel.caller import Caller
from deepreview.panel.choose import PanelMember
from deepreview.panel.host import ask_host, take_submission
from deepreview.panel.routing import ground_again, route
from deepreview.problems import Problem
from deepreview.prompts.claims import show_claims
from deepreview.prompts.prompt import DEFAULT_WINDOW, Prompt, Prompter
from deepreview.prompts.templates import wording
from deepreview.reviewers.protocol import ReviewerError
from deepreview.store.cache import Cache
from deepreview.store.open_findings import OpenClaim
from deepreview.tasks.split import split
from deepreview.text.encoding import digest

_SMALLEST_WINDOW = 6_000

Earlier = Sequence[OpenClaim]


class Answering:
    def __init__(
        self, prompter: Prompter, locator: QuoteLocator, caller: Caller, cache: Cache, *, afresh: bool
    ) -> None:
        self.prompter, self.locator, self.caller = prompter, locator, caller
        self._change, self._cache, self._afresh = prompter.change, cache, afresh
        self.problems: list[Problem] = []

    def recall(self, task: Task, seat: PanelMember, earlier: Earlier) -> Attempt | None:
        """The attempt that needs no call, if there is one."""
        attempt = self._stored(task, seat, earlier)
        return attempt if attempt and not _misquoted(attempt, seat) else None

    def attempt(self, task: Task, seat: PanelMember, earlier: Earlier) -> Attempt:
        try:
            if seat.reviewer is None:
                return self._from_host(task, seat, earlier)
            return self._within(self.caller.window(seat), task, seat, earlier)
        except (ReviewerError, RefusedError) as error:
            return replace(self.unanswered(task, seat, earlier, str(error)), refused=isinstance(error, RefusedError))

    def unanswered(self, task: Task, seat: PanelMember, earlier: Earlier, error: str | None) -> Attempt:
        left_open = tuple(claim for claim in self._grounded(earlier, task) if claim.grounded)
        return Attempt(voice=seat.voice, error=error, left_open=left_open)

    def prompt(self, task: Task, seat: PanelMember, earlier: Earlier, window: int | None = None) -> Prompt:
        claims = show_claims(self._grounded(earlier, task))
        shown = claims and f"## Earlier findings\n\n{wording('earlier')}\n\n{claims}"
        return self.prompter.for_reviewer(task, seat.voice.stance, shown, window)

    def ask_once(self, question: str, ask: Callable[[], Answer]) -> Answer:
        """An answer to some other question, kept while the whole change stays the same."""
        answer = None if self._afresh else self._cache.recall(question, self._change)
        if answer is None:
            answer = ask()
            with self.saving():
                self._cache.keep(question, self._change, answer, lasting=False)
        return answer

    def note_stand_in(self, task: Task, seat: PanelMember, first: PanelMember) -> None:
        with self.saving():
            self._cache.keep(digest(_question(task, seat), first.key), self._change, Answer(), lasting=True)

    def has_stood_in(self, task: Task, seat: PanelMember, first: PanelMember) -> bool:
        return self._cache.recall(digest(_question(task, seat), first.key), self._change) is not None

    @contextmanager
    def saving(self) -> Iterator[None]:
        """An answer that cannot be saved still counts in this run."""
        try:
            yield
        except OSError as error:
            message = f"The cache could not be written ({error.strerror}), so the next run will ask again."
            self.problems.append(Problem("warning", message))

    def _within(self, window: int | None, task: Task, seat: PanelMember, earlier: Earlier) -> Attempt:
        if attempt := self._stored(task, seat, earlier):
            return self._requoted(attempt, task, seat, earlier)
        parts = split(task, self.prompter, window) if window and window < DEFAULT_WINDOW else [task]
        if parts != [task]:
            return self._in_parts(window, task, parts, seat, earlier)
        prompt = self.prompt(task, seat, earlier, window)
        try:
            answer = self.caller.ask(seat, task, prompt)
        except ReviewerError as error:
            smaller = _smaller_window(min(len(prompt.text), window or DEFAULT_WINDOW))
            if error.kind != "overflow" or smaller < _SMALLEST_WINDOW:
                raise
            return self._within(smaller, task, seat, earlier)
        return self._requoted(self._accept(answer, task, seat, earlier), task, seat, earlier)

    def _in_parts(
        self, window: int | None, task: Task, parts: list[Task], seat: PanelMember, earlier: Earlier
    ) -> Attempt:
        if obstacle := next((part.obstacle for part in parts if part.obstacle), None):
            raise ReviewerError("failed", obstacle)
        routed = route(earlier, parts, self.locator)
        answers = [self._within(window, part, seat, routed[part.id]).answer or Answer() for part in parts]
        whole = Answer(
            tuple(claim for answer in answers for claim in answer.findings),
            tuple(criterion for answer in answers for criterion in answer.criteria),
            tuple(resolution for answer in answers for resolution in answer.resolved),
            requoted=True,
        )
        return self._accept(whole, task, seat, earlier)

    def _from_host(self, task: Task, seat: PanelMember, earlier: Earlier) -> Attempt:
        if attempt := self._stored(task, seat, earlier):
            return attempt
        prompt_file = ask_host(self._cache, self._change, task, self.prompt(task, seat, earlier).text)
        waiting = self.unanswered(task, seat, earlier, f"It waits for `deepreview submit {task.id}`.")
        return replace(waiting, prompt_file=prompt_file)

    def _stored(self, task: Task, seat: PanelMember, earlier: Earlier) -> Attempt | None:
        if seat.reviewer is None and (submitted := take_submission(self._cache, self._change, task)):
            return self._accept(submitted, task, seat, earlier)
        stored = None if self._afresh else self._cache.recall(_question(task, seat), self._change)
        if stored is None:
            return None
        attempt = replace(self._followed_up(stored, task, seat, earlier), cached=True)
        # A clean answer from before a finding was raised says nothing about that finding.
        return None if stored.clean and attempt.answer and not attempt.answer.clean else attempt

    def _accept(self, answer: Answer, task: Task, seat: PanelMember, earlier: Earlier) -> Attempt:
        attempt = self._followed_up(answer if task.contracts else replace(answer, criteria=()), task, seat, earlier)
        if attempt.answer and answers_every_criterion(task.contracts, attempt.answer):
            with self.saving():
                self._cache.keep(_question(task, seat), self._change, attempt.answer, lasting=attempt.answer.clean)
        return attempt

    def _followed_up(self, answer: Answer, task: Task, seat: PanelMember, earlier: Earlier) -> Attempt:
        grounded = replace(answer, findings=tuple(self.locator.ground(claim, task.files) for claim in answer.findings))
        followed, resolved = follow_up(grounded, self._grounded(earlier, task), task.rule.name)
        return Attempt(voice=seat.voice, answer=followed, resolved=tuple(resolved))

    def _grounded(self, earlier: Earlier, task: Task) -> list[Claim]:
        return [ground_again(entry, task, self.locator) for entry in earlier]

    def _requoted(self, attempt: Attempt, task: Task, seat: PanelMember, earlier: Earlier) -> Attempt:
        """Ask once for the quotes of critical claims that were not found. The answer itself is already saved."""
        misquoted = _misquoted(attempt, seat)
        if not misquoted or not attempt.answer:
            return attempt
        try:
            again = self.caller.ask(
                seat,
                task,
                self.prompter.about_task(
                    task, "\n\n".join([wording("requote"), show_claims(misquoted), wording("answer")])
                ),
                retry=False,
            )
        except RefusedError:
            return attempt
        except ReviewerError:
            again = Answer()
        offers = [claim for claim in (self.locator.ground(c, task.files) for c in again.findings) if claim.grounded]
        alone = len(misquoted) == len(again.findings) == 1
        claims = tuple(
            _corrected(claim, offers, alone) if claim in misquoted else claim for claim in attempt.answer.findings
        )
        return self._accept(replace(attempt.answer, findings=claims, requoted=True), task, seat, earlier)


def _question(task: Task, seat: PanelMember) -> str:
    return digest(task.id, seat.key)


def _misquoted(attempt: Attempt, seat: PanelMember) -> list[Claim]:
    if attempt.answer is None or attempt.answer.requoted or seat.reviewer is None:
        return []
    return [claim for claim in attempt.answer.findings if claim.severity == "critical" and claim.grounded is False]


def _corrected(claim: Claim, offers: Sequence[Claim], alone: bool) -> Claim:
    for offer in offers:
        if alone or offer.title.strip().lower() == claim.title.strip().lower():
            return replace(claim, path=offer.path, line=offer.line, quote=offer.quote)
    return claim


def _smaller_window(too_long: int) -> int:
    """The next of a fixed series of sizes, so that the next run cuts at the same boundaries."""
    window = DEFAULT_WINDOW
    while window >= too_long * 0.9:
        window //= 2
    return window
