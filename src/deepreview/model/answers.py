"""What a reviewer says, and what saying it cost."""

from typing import Literal, get_args

from msgspec import Struct

Severity = Literal["critical", "warning", "note"]
Stance = Literal["standard", "adversarial"]
CriterionStatus = Literal["PASS", "FAIL", "PARTIAL", "SKIP"]

# Worst first.
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
REVIEW_CRITERIA = ("correctness", "architecture", "entropy", "test-coverage", "readability", "security")
CATEGORIES = (
    "error-handling",
    "naming-convention",
    "type-safety",
    "test-coverage",
    "security",
    "performance",
    "architecture",
)


def worst(*severities: Severity) -> Severity:
    return min(severities, key=SEVERITIES.index)


class Claim(Struct, frozen=True, kw_only=True):
    """One finding as one reviewer made it."""

    severity: Severity
    title: str
    path: str | None = None
    line: int | None = None
    quote: str | None = None
    detail: str = ""
    fix: str = ""
    replacement: str | None = None
    criterion: str | None = None
    category: str | None = None
    # Set by grounding: whether the quote was found (None without a quote), where it ends, and if only in removed lines.
    grounded: bool | None = None
    end_line: int | None = None
    removed: bool = False
    # Set on a claim that an earlier review left open: the id of its finding.
    earlier_id: str | None = None


class CriterionAnswer(Struct, frozen=True):
    slice: str
    id: str
    status: CriterionStatus
    evidence: str = ""


class Resolution(Struct, frozen=True):
    id: str
    why: str = ""


class Answer(Struct, frozen=True):
    findings: tuple[Claim, ...] = ()
    criteria: tuple[CriterionAnswer, ...] = ()
    resolved: tuple[Resolution, ...] = ()
    # Whether the reviewer has had its one chance to correct the quotes that were not found.
    requoted: bool = False
    # False where the answer has no `resolved` key at all, as a wrapped linter's has not.
    lists_resolved: bool = True


class Usage(Struct, frozen=True):
    """Tokens and cost as the back end reported them. Cached prompt tokens count as input."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost_usd, other.cost_usd) if cost is not None]
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            round(sum(costs), 6) if costs else None,
        )
