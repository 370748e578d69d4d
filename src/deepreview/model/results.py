"""What a run comes to. These types are the JSON output, field for field: add to them, never rename."""

from typing import Literal

from msgspec import Struct, field

from deepreview.model.answers import CriterionStatus, Severity, Stance, Usage
from deepreview.model.change import Scope
from deepreview.model.proof import Proof
from deepreview.problems import Problem, Skipped
from deepreview.text.strings import path_and_line

Verdict = Literal["APPROVE", "CONCERN", "REQUEST_CHANGES", "INCOMPLETE"]
ReviewerStatus = Literal["done", "partial", "not_performed", "unused"]
Confidence = Literal["high", "medium", "low", "single"]


class Report(Struct, frozen=True):
    """One reviewer's part in a finding."""

    reviewer: str
    stance: Stance
    title: str
    severity: Severity
    # Its own place, which may be the cause where the finding's is the effect.
    path: str | None = None
    line: int | None = None


class CitedCode(Struct, frozen=True):
    """All of the lines that a finding cites, which its excerpt may clip, and how often their first is in the file."""

    lines: int
    digest: str
    copies: int


class Excerpt(Struct, frozen=True):
    """The code around a finding. Where `removed` is true, these are lines of the file before the change."""

    first_line: int
    lines: tuple[str, ...]
    marked: tuple[int, int]
    removed: bool = False
    cited: CitedCode | None = None


class Finding(Struct, frozen=True, kw_only=True):
    """A built-in check fills in the rule, place, severity, wording and quote; judging adds the rest."""

    id: str = ""
    rule: str
    path: str | None = None
    line: int | None = None
    severity: Severity
    confidence: Confidence = "single"
    grounded: bool | None = None
    dismissed: bool = False
    # Whether this finding alone makes the verdict REQUEST_CHANGES.
    blocking: bool = False
    status: Literal["new", "open"] = "new"
    title: str
    detail: str = ""
    fix: str = ""
    # Code to stand in place of the quote.
    replacement: str | None = None
    quote: str | None = None
    criterion: str | None = None
    category: str | None = None
    # Why it was dismissed, or lowered to a note.
    remark: str | None = None
    excerpt: Excerpt | None = None
    task: str | None = None
    reports: tuple[Report, ...] = ()
    # Where several rules found one defect: null in the worst of its findings, and that one's id in the others.
    same_as: str | None = None
    # From a check that measures: how far past its limit, or how many lines or files. It ranks one rule's findings.
    size: int | None = None
    # Null where none was sought.
    proof: Proof | None = None

    @property
    def counts(self) -> bool:
        return self.severity != "note" and not self.dismissed

    @property
    def place(self) -> str:
        return path_and_line(self.path, self.line)


class ResolvedFinding(Struct, frozen=True):
    id: str
    rule: str
    path: str | None
    title: str
    why: str


class Estimate(Struct, frozen=True):
    """What `--dry-run` expects a run to cost."""

    calls: int
    input_tokens: int
    # The characters of all prompts, by the section that they are in.
    sections: dict[str, int] = field(default_factory=dict)


class ReviewerResult(Struct, frozen=True, kw_only=True):
    name: str
    stance: Stance
    status: ReviewerStatus
    error: str | None = None
    usage: Usage = Usage()
    seconds: float = 0.0
    estimate: Estimate | None = None
    # Where its prompts go.
    destination: str | None = None
    # How much of the change `general` showed it, and why, as a sentence. Null in a first round.
    shown: str | None = None


class TaskResult(Struct, frozen=True, kw_only=True):
    id: str
    rule: str
    files: tuple[str, ...]
    status: Literal["passed", "failed", "incomplete"]
    cached: bool = False
    # Why it is incomplete; and for the `host` reviewer, the prompt to answer.
    reason: str | None = None
    prompt_file: str | None = None
    agent: dict[str, str] = field(default_factory=dict)


class CriterionResult(Struct, frozen=True, kw_only=True):
    """`status` is None when no reviewer answered."""

    id: str
    status: CriterionStatus | None
    evidence: str = ""
    description: str = ""
    verification: str = "auto"


class ContractResult(Struct, frozen=True, kw_only=True):
    slice: str
    title: str = ""
    criteria: tuple[CriterionResult, ...]


class PolicyEdit(Struct, frozen=True):
    """An edit that the change makes to what judges it. `applied` is false under `--base-policy`."""

    path: str
    summary: str
    applied: bool = True


class Result(Struct, frozen=True, kw_only=True):
    """`verdict` is None when there was nothing to review, in a dry run, and for a shard; `summary` says which."""

    version: int = 1
    verdict: Verdict | None
    summary: str = ""
    scope: Scope
    whole_project: bool = False
    changed_files: tuple[str, ...] = ()
    deleted_files: tuple[str, ...] = ()
    report: str | None = None
    policy_edits: tuple[PolicyEdit, ...] = ()
    reviewers: tuple[ReviewerResult, ...] = ()
    tasks: tuple[TaskResult, ...] = ()
    findings: tuple[Finding, ...] = ()
    resolved: tuple[ResolvedFinding, ...] = ()
    # How many findings are open on this work that this run's panel, rules or scope did not cover.
    open_elsewhere: int = 0
    # For a scope that is narrower than the branch: how many of the branch's commits it left out.
    commits_not_covered: int = 0
    contracts: tuple[ContractResult, ...] = ()
    # The criteria of the `general` review in which nothing was found.
    criteria_passed: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    problems: tuple[Problem, ...] = ()
    usage: Usage = Usage()
    estimate: Estimate | None = None
    exit_code: int = 0


class PlannedTask(Struct, frozen=True, kw_only=True):
    id: str
    rule: str
    source: str
    files: tuple[str, ...]
    agent: dict[str, str] = field(default_factory=dict)
    prompt_file: str


class Plan(Struct, frozen=True, kw_only=True):
    version: int = 1
    scope: Scope
    changed_files: tuple[str, ...]
    deleted_files: tuple[str, ...] = ()
    passed: int
    tasks: tuple[PlannedTask, ...]
    skipped: tuple[Skipped, ...] = ()
    problems: tuple[Problem, ...] = ()
