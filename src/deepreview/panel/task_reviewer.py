"""Gets one reviewer's answer to one task: from the cache, in one call, or in as many as its window needs."""

from collections.abc import Sequence

from msgspec.structs import replace

from deepreview.findings.contracts import answers_every_criterion
from deepreview.findings.follow_up import Statement, files_of
from deepreview.findings.ground import QuoteLocator
from deepreview.findings.standing import Standing, rule_key
from deepreview.ledger import Ledger
from deepreview.model.answers import Answer, Claim
from deepreview.model.events import Asked
from deepreview.model.outcome import Attempt
from deepreview.model.task import Task
from deepreview.panel.budget import RefusedError
from deepreview.panel.choose import PanelMember
from deepreview.panel.client import ReviewerClient
from deepreview.panel.host import WaitingError
from deepreview.panel.question import FINDINGS, Question
from deepreview.panel.requote import misquoted, unfound_criticals, with_corrected_quotes
from deepreview.panel.rounds import Rounds
from deepreview.prompts.follow_up import earlier_rounds, share_that_fits
from deepreview.prompts.prompt import DEFAULT_WINDOW, Prompter
from deepreview.reviewers.protocol import ReviewerError
from deepreview.store.answers import Answered
from deepreview.tasks.split import MAX_PROMPT_LENGTH, split

_SMALLEST_WINDOW = 6_000
# Open findings may fill this much of a review's prompt. The rest go into a follow-up.
_SHARE_FOR_FINDINGS = 6

# A part of a task, and the question that shows it.
Asking = tuple[Task, Question[Answer]]


class TaskReviewer:
    def __init__(self, prompter: Prompter, client: ReviewerClient, ledger: Ledger, rounds: Rounds | None) -> None:
        self._prompter, self._client, self._ledger, self._rounds = prompter, client, ledger, rounds

    def recall(self, task: Task, member: PanelMember) -> Attempt | None:
        """The attempt that needs no call, if there is one."""
        answered = self._client.recall(member, rule_key(task.rule), task.id, Answer)
        if answered is None and task.files and not (shown := self._narrowed(task, member, ())).files:
            answered = self._carried(task, shown, member)
        if answered is None:
            return None
        answered = self._grounded(answered, task)
        if misquoted(answered.value, member):
            return None
        return self._attempt(member, [self._taken_in(answered, task, member)], len(answered.value.findings))

    def questions(self, task: Task, member: PanelMember, earlier: Sequence[Standing]) -> list[Asking]:
        """The final prompts of the calls that are needed. Raises ReviewerError."""
        askings = self._askings(task, self._narrowed(task, member, earlier), member, earlier)
        return [
            (part, question)
            for part, question in askings
            if not self._client.recall(member, question.rule, question.key, Answer)
        ]

    def attempt(self, task: Task, member: PanelMember, earlier: Sequence[Standing]) -> Attempt:
        """`earlier` are the reviewer's open findings that go with the task."""
        try:
            return self._answer(task, member, earlier)
        except ReviewerError as error:
            return Attempt(reviewer=member.id, error=str(error))
        except RefusedError as error:
            is_its_own = isinstance(error, WaitingError) and error.question_id == task.id
            prompt_file = error.prompt_file if isinstance(error, WaitingError) and is_its_own else None
            return Attempt(reviewer=member.id, error=str(error), refused=True, prompt_file=prompt_file)

    def _answer(self, task: Task, member: PanelMember, earlier: Sequence[Standing]) -> Attempt:
        shown = self._narrowed(task, member, earlier)
        askings = self._askings(task, shown, member, earlier)
        pairs = self._ask_all(askings, member, earlier)
        if carried := self._carried(task, shown, member):
            pairs.append((carried, self._taken_in(self._grounded(carried, task), task, member)))
        whole = _combined([answered for answered, _ in pairs])
        is_stored = [question.key for _, question in askings] == [task.id] and len(pairs) == 1
        if not is_stored and answers_every_criterion(task.contracts, whole.value):
            self._client.keep(member, rule_key(task.rule), task.id, whole)
        attempt = self._attempt(member, [notes for _, notes in pairs], len(whole.value.findings))
        return replace(attempt, awaits_quote=bool(misquoted(whole.value, member)))

    def _ask_all(
        self, askings: Sequence[Asking], member: PanelMember, earlier: Sequence[Standing]
    ) -> list[tuple[Answered[Answer], Answered[Answer]]]:
        """Each answer, and the same with only its notes. The host is given all of its prompts at once."""
        pairs, waiting = [], []
        for part, question in askings:
            try:
                answered = self._grounded(self._client.ask(member, question), part)
            except WaitingError as error:
                waiting.append(error)
                continue
            except ReviewerError as error:
                smaller = _smaller_window(len(question.prompt.text))
                if error.kind != "overflow" or smaller < _SMALLEST_WINDOW:
                    raise
                own = [standing for standing in earlier if standing.history.key in question.asked.findings]
                pairs += self._ask_all(self._fitting(part, member, own, smaller), member, own)
                continue
            answered = with_corrected_quotes(
                answered, part, question, member, self._client, self._prompter, self._locator
            )
            pairs.append((answered, self._taken_in(answered, part, member)))
        if waiting:
            raise waiting[0]
        return pairs

    @property
    def _locator(self) -> QuoteLocator:
        return self._ledger.today.run.locator

    def _narrowed(self, task: Task, member: PanelMember, earlier: Sequence[Standing]) -> Task:
        if not (self._rounds and task.rule.is_general):
            return task
        ended_by_silence = [s for s in earlier if not s.history.sighting.lists_resolved and not s.claim.grounded]
        needed = {path for standing in ended_by_silence for path in files_of(standing, self._ledger.today)}
        return self._rounds.narrowed(task, member, needed)

    def _carried(self, task: Task, shown: Task, member: PanelMember) -> Answered[Answer] | None:
        earlier = self._rounds.of(member).earlier if self._rounds and shown is not task else None
        if not (self._rounds and earlier):
            return None
        answer = Answer(self._rounds.carried(task, shown, member), requoted=True)
        return Answered(answer, Asked(time=earlier.time), cached=True)

    def _askings(self, task: Task, shown: Task, member: PanelMember, earlier: Sequence[Standing]) -> list[Asking]:
        if self._rounds and task.rule.is_general:
            self._rounds.note_asked(member)
        # Very long instructions get a larger window, so that there is room for code beside them.
        usual = min(max(DEFAULT_WINDOW, 2 * self._prompter.fixed_length(task)), MAX_PROMPT_LENGTH)
        limit = min(self._client.window(member) or usual, usual)
        (part, first), *others = self._fitting(shown, member, earlier, limit, is_second_round=shown is not task)
        # The host knows a task by its id, however little of it is shown.
        return [(part, replace(first, id=task.id)), *others]

    def _fitting(
        self, task: Task, member: PanelMember, earlier: Sequence[Standing], limit: int, *, is_second_round: bool = False
    ) -> list[Asking]:
        """The task in parts whose final prompts all fit the limit."""
        window = limit
        while window >= _SMALLEST_WINDOW or window == limit:
            parts = split(task, self._prompter, window) if window < DEFAULT_WINDOW else [task]
            if obstacle := next((part.obstacle for part in parts if part.obstacle), None):
                raise ReviewerError("failed", obstacle)
            askings = []
            for part, own in zip(parts, _shared_out(earlier, parts), strict=True):
                listed = share_that_fits(own, limit // _SHARE_FOR_FINDINGS)
                askings.append((part, self._question(part, member, listed, window, is_second_round)))
            if all(len(question.prompt.text) <= limit for _, question in askings):
                return askings
            window = _smaller_window(window)
        raise ReviewerError("overflow", f"The task cannot be shown in prompts of {limit:,} characters.")

    def _question(
        self, task: Task, member: PanelMember, listed: Sequence[Standing], window: int, is_second_round: bool
    ) -> Question[Answer]:
        in_the_change = self._prompter.change.by_path
        left = [path for path in task.paths if path not in in_the_change] if is_second_round else None
        earlier = earlier_rounds(listed, task.paths, left, self._ledger.remarks, self._locator)
        return Question(
            id=task.id,
            label=task.label,
            key=task.id,
            prompt=self._prompter.for_reviewer(task, member.id.stance, earlier, window),
            form=FINDINGS,
            rule=rule_key(task.rule),
            asked=self._ledger.asked(listed, task.paths if listed else ()),
            is_whole=lambda answer: answers_every_criterion(task.contracts, answer),
        )

    def _grounded(self, answered: Answered[Answer], task: Task) -> Answered[Answer]:
        claims = []
        for written in answered.value.findings:
            claim = self._locator.ground(written, task.files)
            is_of_one_file = task.rule.strategy == "individual" and task.files
            claims.append(replace(claim, path=task.paths[0]) if is_of_one_file and not claim.path else claim)
        criteria = answered.value.criteria if task.contracts else ()
        return replace(answered, value=replace(answered.value, findings=tuple(claims), criteria=criteria))

    def _taken_in(self, answered: Answered[Answer], task: Task, member: PanelMember) -> Answered[Answer]:
        """Its findings go into the ledger at once: a run that is killed must not forget them. The notes are left."""
        notes = self._ledger.take_in(statement_of(answered, task, member), member.digests)
        return replace(answered, value=Answer(tuple(notes), answered.value.criteria))

    def _attempt(self, member: PanelMember, notes: Sequence[Answered[Answer]], found: int) -> Attempt:
        cached = all(answered.cached for answered in notes)
        return Attempt(reviewer=member.id, answer=_combined(notes).value, cached=cached, found=found)


def statement_of(answered: Answered[Answer], task: Task | None, member: PanelMember) -> Statement:
    by_silence = member.identity.startswith("command:") and not answered.value.lists_resolved
    return Statement(
        reviewer=member.digest, answer=answered.value, asked=answered.asked, task=task, ends_by_silence=by_silence
    )


def _combined(answers: Sequence[Answered[Answer]]) -> Answered[Answer]:
    """Dated by the oldest, so that using it again never seems to say something anew."""
    claims: list[Claim] = [claim for answered in answers for claim in answered.value.findings]
    criteria = [criterion for answered in answers for criterion in answered.value.criteria]
    is_requoted = all(answered.value.requoted or not unfound_criticals(answered.value) for answered in answers)
    lists_resolved = all(answered.value.lists_resolved for answered in answers)
    answer = Answer(tuple(claims), tuple(criteria), requoted=is_requoted, lists_resolved=lists_resolved)
    return Answered(answer, Asked(time=min(answered.asked.time for answered in answers)))


def _shared_out(earlier: Sequence[Standing], parts: Sequence[Task]) -> list[list[Standing]]:
    """Each finding goes with the first part that has its file, or else with the first of all."""
    first_with: dict[str | None, int] = {}
    for number, part in enumerate(parts):
        for path in part.paths:
            first_with.setdefault(path, number)
    shares: list[list[Standing]] = [[] for _ in parts]
    for standing in earlier:
        shares[first_with.get(standing.claim.path, 0)].append(standing)
    return shares


def _smaller_window(too_long: int) -> int:
    """The next of a fixed series of sizes, so that the next run cuts at the same boundaries."""
    window = DEFAULT_WINDOW
    while window >= too_long * 0.9:
        window //= 2
    return window
