"""One question to one reviewer: within the limits, counted, and asked again once if the answer cannot be read."""

import threading
import time
from collections import defaultdict

from msgspec.structs import replace

from deepreview.model.answers import Answer, Usage
from deepreview.model.task import Task
from deepreview.panel.budget import Budget, RefusedError
from deepreview.panel.choose import PanelMember
from deepreview.panel.progress import Progress
from deepreview.prompts.prompt import Prompt
from deepreview.prompts.templates import wording
from deepreview.reviewers.answer import parse_answer
from deepreview.reviewers.protocol import CHARACTERS_PER_TOKEN, Reply, Request, ReviewerError
from deepreview.reviewers.schema import ANSWER_SCHEMA
from deepreview.system.tree import Tree
from deepreview.tasks.split import MAX_PROMPT_LENGTH
from deepreview.text.secrets import without_credentials
from deepreview.text.strings import one_line


def estimated_tokens(text: str) -> int:
    return len(text) // CHARACTERS_PER_TOKEN


class Caller:
    def __init__(self, tree: Tree, budget: Budget, progress: Progress, *, timeout: float, untrusted: bool) -> None:
        self._template = Request(
            prompt="",
            system=wording("system"),
            schema=ANSWER_SCHEMA,
            parse=parse_answer,
            tree=tree,
            timeout=timeout,
            untrusted=untrusted,
        )
        self._budget, self._progress = budget, progress
        self._lock = threading.Lock()
        # By identity, since a reviewer that cannot log in cannot do so in another stance either.
        self._unavailable: dict[str, str] = {}
        self.usage: dict[PanelMember, Usage] = defaultdict(Usage)
        self.seconds: dict[PanelMember, float] = defaultdict(float)
        self.refused = False

    def window(self, seat: PanelMember) -> int | None:
        self._check_available(seat)
        try:
            return seat.reviewer.window() if seat.reviewer else None
        except ReviewerError as error:
            raise self._noted(seat, error) from None

    def ask(self, seat: PanelMember, task: Task, prompt: Prompt, *, retry: bool = True) -> Answer:
        """Raises ReviewerError or RefusedError."""
        try:
            return parse_answer(self._call(seat, task, prompt).text)
        except ReviewerError as error:
            if error.kind != "unreadable" or not retry:
                raise
            reminder = (
                f"\nAn earlier try failed. {one_line(str(error), 200)} Give one whole JSON object, and keep it short.\n"
            )
            return self.ask(seat, task, prompt._replace(text=prompt.text + reminder), retry=False)

    def _call(self, seat: PanelMember, task: Task, prompt: Prompt) -> Reply:
        self._check_available(seat)
        if len(prompt.text) > MAX_PROMPT_LENGTH:
            raise ReviewerError("overflow", f"The prompt is over {MAX_PROMPT_LENGTH:,} characters.")
        estimate = estimated_tokens(prompt.text)
        request = replace(
            self._template,
            prompt=prompt.text,
            shared_prefix=prompt.shared_prefix,
            tokens_left=self._reserve(estimate),
            trace=lambda kind, text: self._progress.trace(seat.voice, task, kind, without_credentials(text)),
        )
        start = time.monotonic()
        try:
            reply = _ask(seat, request)
        except ReviewerError as error:
            # A prompt that was turned away cost nothing.
            turned_away = error.kind in ("overflow", "unavailable")
            self._count(seat, error.usage, start, estimate, 0 if turned_away else estimate)
            if self._budget.cancelled:
                raise RefusedError("The run was interrupted.") from None
            raise self._noted(seat, error) from None
        self._count(seat, reply.usage, start, estimate, estimate + estimated_tokens(reply.text))
        return reply

    def _reserve(self, tokens: int) -> int | None:
        try:
            return self._budget.reserve(tokens)
        except RefusedError:
            self.refused = True
            raise

    def _count(self, seat: PanelMember, usage: Usage, start: float, reserved: int, guess: int) -> None:
        self._budget.settle(reserved, usage.tokens or guess)
        with self._lock:
            self.usage[seat] += replace(usage, calls=1)
            self.seconds[seat] += time.monotonic() - start

    def _check_available(self, seat: PanelMember) -> None:
        if seat.identity in self._unavailable:
            raise ReviewerError("unavailable", self._unavailable[seat.identity])

    def _noted(self, seat: PanelMember, error: ReviewerError) -> ReviewerError:
        message = one_line(without_credentials(str(error)), 600)
        if error.kind == "unavailable":
            self._unavailable[seat.identity] = message
        return ReviewerError(error.kind, message)


def _ask(seat: PanelMember, request: Request) -> Reply:
    assert seat.reviewer
    try:
        return seat.reviewer.ask(request)
    except ReviewerError:
        raise
    except Exception as error:
        # Whatever goes wrong in one back end, the other reviewers' answers still count.
        raise ReviewerError("failed", f"{type(error).__name__}: {error}") from error
