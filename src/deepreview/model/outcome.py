"""What came of sending tasks to the panel."""

from msgspec import Struct

from deepreview.model.answers import Answer, Stance
from deepreview.model.results import ReviewerResult, TaskResult
from deepreview.model.task import Task
from deepreview.problems import Problem

# The reviewer whose prompts are answered by the agent that runs us.
HOST = "host"


class ReviewerId(Struct, frozen=True):
    """A reviewer in a stance. `name` is its spec as typed."""

    name: str
    stance: Stance = "standard"

    def __str__(self) -> str:
        return self.name if self.stance == "standard" else f"{self.name} (adversary)"


class Attempt(Struct, frozen=True, kw_only=True):
    """One reviewer's try at one task. Its answer holds only the notes and criteria: the rest is in the ledger."""

    reviewer: ReviewerId
    answer: Answer | None = None
    error: str | None = None
    # True when no call was made because of a limit, an interrupt or a host that has yet to answer.
    refused: bool = False
    cached: bool = False
    prompt_file: str | None = None
    # How many findings the answer had, for progress.
    found: int = 0
    # A limit came between a critical finding and the request for its right quote.
    awaits_quote: bool = False


class Outcome(Struct, frozen=True):
    task: Task
    attempts: tuple[Attempt, ...] = ()
    # How many reviewers must answer. None for a task that goes to one reviewer, and not to the whole panel.
    quorum: int | None = None

    @property
    def answers(self) -> list[Answer]:
        return [attempt.answer for attempt in self.attempts if attempt.answer]

    @property
    def is_answered(self) -> bool:
        return len(self.answers) >= (self.quorum or 1) and not any(attempt.prompt_file for attempt in self.attempts)


class PanelResult(Struct, frozen=True, kw_only=True):
    outcomes: tuple[Outcome, ...] = ()
    reviewers: tuple[ReviewerResult, ...] = ()
    # The questions beside the tasks, such as a follow-up, that wait for the `host` reviewer.
    waiting: tuple[TaskResult, ...] = ()
    problems: tuple[Problem, ...] = ()
    # Those that were asked and failed, unlike those that are merely not installed.
    missing: tuple[ReviewerId, ...] = ()
    is_saved: bool = True
