"""What came of sending a task to the panel."""

from msgspec import Struct

from deepreview.model.answers import Answer, Claim, Stance
from deepreview.model.results import ResolvedFinding
from deepreview.model.task import Task


class ReviewerId(Struct, frozen=True):
    """A reviewer in a stance. `name` is its spec as typed."""

    name: str
    stance: Stance = "standard"

    def __str__(self) -> str:
        return self.name if self.stance == "standard" else f"{self.name} (adversary)"


class Attempt(Struct, frozen=True, kw_only=True):
    """One reviewer's try at one task. Its claims are grounded, and include the earlier ones that are still open."""

    voice: ReviewerId
    answer: Answer | None = None
    error: str | None = None
    # True when no call was made because of a limit or an interrupt, so that nobody else need try.
    refused: bool = False
    cached: bool = False
    resolved: tuple[ResolvedFinding, ...] = ()
    prompt_file: str | None = None
    # Without an answer: what this reviewer left open before, which its silence does not erase.
    left_open: tuple[Claim, ...] = ()

    @property
    def claims(self) -> tuple[Claim, ...]:
        return self.answer.findings if self.answer else self.left_open


class Outcome(Struct, frozen=True):
    task: Task
    attempts: tuple[Attempt, ...] = ()

    @property
    def answers(self) -> list[Answer]:
        return [attempt.answer for attempt in self.attempts if attempt.answer]
