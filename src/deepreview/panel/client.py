"""The one way to ask a reviewer: with the cache, the limits, one more try, and interrupts."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any, TypeVar

from msgspec.structs import replace

from deepreview.ledger import not_saved
from deepreview.model.answers import Usage
from deepreview.panel import host
from deepreview.panel.budget import Budget, RefusedError
from deepreview.panel.choose import PanelMember
from deepreview.panel.progress import Progress
from deepreview.panel.question import Question
from deepreview.problems import Problem
from deepreview.prompts.templates import prompt_version, wording
from deepreview.reviewers.protocol import CHARACTERS_PER_TOKEN, Reply, Request, ReviewerError
from deepreview.store.answers import Answered, AnswerStore, topic_of
from deepreview.system.parallel import in_parallel
from deepreview.tasks.split import MAX_PROMPT_LENGTH
from deepreview.text.encoding import digest
from deepreview.text.secrets import without_credentials
from deepreview.text.strings import one_line
from deepreview.workspace import Workspace

T = TypeVar("T")
Item = TypeVar("Item")
Rule = tuple[str, str] | None


def estimated_tokens(text: str) -> int:
    return len(text) // CHARACTERS_PER_TOKEN


class ReviewerClient:
    def __init__(self, workspace: Workspace, budget: Budget | None, progress: Progress) -> None:
        self._workspace, self._config = workspace, workspace.config
        self._answers = AnswerStore(workspace.cache.folder)
        self._lock = threading.Lock()
        # By identity, since a reviewer that cannot log in cannot do so in another stance either.
        self._unavailable: dict[str, str] = {}
        self._submitted: list[str] = []
        self.budget = budget or Budget(self._config.max_calls, self._config.max_tokens)
        self.progress = progress
        self.usage: dict[PanelMember, Usage] = defaultdict(Usage)
        self.seconds: dict[PanelMember, float] = defaultdict(float)
        # The questions that the `host` reviewer has yet to answer: each one's label, by its id.
        self.waiting: dict[str, str] = {}
        self.problems: list[Problem] = []
        self.interrupt: KeyboardInterrupt | None = None
        self.was_refused = False
        self.is_saved = True

    def ask(self, member: PanelMember, question: Question[T]) -> Answered[T]:
        """Raises ReviewerError, or RefusedError if no call was made. A WaitingError is one of those."""
        if member.reviewer is None:
            return self._ask_host(member, question)
        if answered := self.recall(member, question.rule, question.key, question.form.shape):
            return answered
        with self._turn_to_ask(member, question):
            if answered := self.recall(member, question.rule, question.key, question.form.shape):
                return answered
            return self._kept(member, question, Answered(self._read_answer(member, question), question.asked))

    def each(self, work: Callable[[Item], T], items: Sequence[Item]) -> dict[int, T]:
        """Works on the items side by side. After an interrupt it gives those that were finished, by position."""
        done: dict[int, T] = {}

        def work_on(position: int) -> None:
            done[position] = work(items[position])

        try:
            if not self.interrupt:
                in_parallel(work_on, range(len(items)), self._config.jobs, self.budget.cancel)
        except KeyboardInterrupt as interrupt:
            self.interrupt = interrupt
        return dict(done)

    def recall(self, member: PanelMember, rule: Rule, key: str, shape: type[T]) -> Answered[T] | None:
        return None if self._workspace.options.no_cache else self._answers.recall(self._name(member, rule, key), shape)

    def keep(self, member: PanelMember, rule: Rule, key: str, answered: Answered[Any]) -> None:
        with self.saving():
            self._answers.keep(self._name(member, rule, key), replace(answered, cached=False))

    def window(self, member: PanelMember) -> int | None:
        """The most characters that a prompt may have, where the back end can tell. Raises ReviewerError."""
        self._check_available(member)
        try:
            return member.reviewer.window() if member.reviewer else None
        except ReviewerError as error:
            raise self._noted(member, error) from None

    def finish(self) -> None:
        """The host's answers are kept until it has given all, since with `--no-cache` nothing else keeps them."""
        with suppress(OSError):
            for question_id in () if self.waiting and self._workspace.options.no_cache else self._submitted:
                host.discard_submission(self._workspace.cache, question_id)

    @contextmanager
    def saving(self) -> Iterator[None]:
        """An answer that cannot be saved still counts in this run."""
        try:
            yield
        except OSError as error:
            self.is_saved = False
            self.problems.append(Problem("warning", not_saved(error)))

    def _name(self, member: PanelMember, rule: Rule, key: str) -> str:
        return f"{topic_of(member.digest, rule)}-{digest(key, prompt_version(), self._config.effort)[:32]}"

    def _turn_to_ask(self, member: PanelMember, question: Question[Any]) -> AbstractContextManager[None]:
        if self._workspace.options.no_cache:
            return nullcontext()
        name = self._name(member, question.rule, question.key)
        # The other run may need a second try.
        return self._answers.sole_asker(name, 2 * self._config.timeout, lambda: self.budget.cancelled)

    def _kept(self, member: PanelMember, question: Question[T], answered: Answered[T]) -> Answered[T]:
        if question.is_whole(answered.value):
            self.keep(member, question.rule, question.key, answered)
        return answered

    def _ask_host(self, member: PanelMember, question: Question[T]) -> Answered[T]:
        cache = self._workspace.cache
        submitted = host.submission(cache, question.id)
        if submitted and submitted.text and submitted.key in ("", question.key):
            with suppress(ReviewerError):
                answered = Answered(question.form.parse(submitted.text), submitted.asked)
                self._submitted.append(question.id)
                return self._kept(member, question, answered)
        if recalled := self.recall(member, question.rule, question.key, question.form.shape):
            return recalled
        waiting = host.leave_for_host(cache, self._workspace.change.root, question)
        self.waiting[question.id] = question.label
        raise waiting

    def _read_answer(self, member: PanelMember, question: Question[T]) -> T:
        try:
            return question.form.parse(self._call(member, question, question.prompt.text).text)
        except ReviewerError as error:
            if error.kind != "unreadable":
                raise
            reminder = wording("retry", cause=one_line(str(error), 200))
        return question.form.parse(self._call(member, question, f"{question.prompt.text}\n{reminder}\n").text)

    def _call(self, member: PanelMember, question: Question[Any], prompt: str) -> Reply:
        self._check_available(member)
        if len(prompt) > MAX_PROMPT_LENGTH:
            raise ReviewerError("overflow", f"The prompt is over {MAX_PROMPT_LENGTH:,} characters.")
        estimate = estimated_tokens(prompt)
        request = Request(
            prompt=prompt,
            system=wording("system"),
            schema=question.form.schema,
            parse=question.form.parse,
            effort=self._config.effort,
            shared_prefix=question.prompt.shared_prefix,
            tree=self._workspace.change.tree,
            timeout=self._config.timeout,
            untrusted=self._workspace.options.untrusted,
            tokens_left=self._reserve(estimate),
            trace=lambda kind, text: self.progress.trace(member.id, question.id, kind, without_credentials(text)),
        )
        start = time.monotonic()
        try:
            reply = _send(member, request)
        except ReviewerError as error:
            # A prompt that was turned away cost nothing.
            turned_away = error.kind in ("overflow", "unavailable")
            self._count(member, error.usage, start, estimate, 0 if turned_away else estimate)
            if self.budget.cancelled:
                raise RefusedError("The run was interrupted.") from None
            raise self._noted(member, error) from None
        self._count(member, reply.usage, start, estimate, estimate + estimated_tokens(reply.text))
        return reply

    def _reserve(self, tokens: int) -> int | None:
        try:
            return self.budget.reserve(tokens)
        except RefusedError:
            self.was_refused = True
            raise

    def _count(self, member: PanelMember, usage: Usage, start: float, reserved: int, guess: int) -> None:
        self.budget.settle(reserved, usage.tokens or guess)
        with self._lock:
            self.usage[member] += replace(usage, calls=1)
            self.seconds[member] += time.monotonic() - start

    def _check_available(self, member: PanelMember) -> None:
        if member.identity in self._unavailable:
            raise ReviewerError("unavailable", self._unavailable[member.identity])

    def _noted(self, member: PanelMember, error: ReviewerError) -> ReviewerError:
        message = one_line(without_credentials(str(error)), 600)
        if error.kind == "unavailable":
            self._unavailable[member.identity] = message
        return ReviewerError(error.kind, message)


def _send(member: PanelMember, request: Request) -> Reply:
    assert member.reviewer
    try:
        return member.reviewer.ask(request)
    except ReviewerError:
        raise
    except Exception as error:
        # Whatever goes wrong in one back end, the other reviewers' answers still count.
        raise ReviewerError("failed", f"{type(error).__name__}: {error}") from error
