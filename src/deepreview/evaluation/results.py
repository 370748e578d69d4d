"""What an evaluation comes to. These types are its JSON output, field for field: add to them, never rename."""

from typing import Literal

from msgspec import Struct

from deepreview.evaluation.cases import Fault, Kind
from deepreview.evaluation.intervals import Amount, Rate
from deepreview.model.answers import Severity, Stance, Usage
from deepreview.model.results import Estimate

Outcome = Literal["caught", "missed", "false_alarm", "clean", "unfinished"]


class Alarm(Struct, frozen=True, kw_only=True):
    """A finding that counts towards a score."""

    path: str | None
    line: int | None
    severity: Severity
    title: str
    detail: str = ""
    at_fault: bool
    blocking: bool


class Waiting(Struct, frozen=True, kw_only=True):
    """A prompt for the `host` reviewer: the checkout to answer it in, and the command that takes the answer."""

    folder: str
    prompt_file: str
    submit: str


class Attempt(Struct, frozen=True, kw_only=True):
    """One review of one case. Its cost is what the answer took when it was paid for, in this run or an earlier one."""

    outcome: Outcome
    # Why it is unfinished.
    reason: str | None = None
    findings: tuple[Alarm, ...] = ()
    usage: Usage = Usage()
    seconds: float = 0.0
    waiting: tuple[Waiting, ...] = ()

    @property
    def finished(self) -> bool:
        return self.outcome != "unfinished"


class CaseResult(Struct, frozen=True, kw_only=True):
    """`reviewers` is in the order of the evaluation's own. A dry run has no attempts."""

    name: str
    kind: Kind
    description: str
    faults: tuple[Fault, ...]
    reviewers: tuple[Attempt, ...] = ()
    panel: Attempt | None = None


class Score(Struct, frozen=True, kw_only=True):
    name: str
    stance: Stance | None = None
    caught: Rate
    false_alarms: Rate
    unfinished: int
    calls: Amount
    tokens: Amount
    seconds: Amount
    cost_usd: float | None


class Evaluation(Struct, frozen=True, kw_only=True):
    version: int = 1
    summary: str
    reviewers: tuple[Score, ...]
    panel: Score | None = None
    # The panel, counting only the findings that make its verdict REQUEST_CHANGES.
    panel_blocking: Score | None = None
    cases: tuple[CaseResult, ...]
    # What this run itself spent.
    usage: Usage = Usage()
    estimate: Estimate | None = None
    exit_code: int = 0
