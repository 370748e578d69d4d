"""Who reviews."""

import os
from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from deepreview.findings.ids import reviewer_digest
from deepreview.model.options import Options
from deepreview.model.outcome import HOST, ReviewerId
from deepreview.model.task import Task
from deepreview.policy.config import ConfigFile
from deepreview.problems import UsageError
from deepreview.reviewers.protocol import Reviewer
from deepreview.reviewers.registry import installed_programs, make_reviewer

PANEL_VARIABLE = "DEEPREVIEW_REVIEWERS"
NO_REVIEWER = (
    "No reviewer was found, so the tasks that need a model were not done. Install Claude Code, Codex or Pi, or name "
    "a model with --reviewer (anthropic:MODEL, openai:MODEL, ollama:MODEL). `deepreview doctor` shows what works."
)


class PanelMember(Struct, frozen=True, eq=False):
    """A place on the panel. The `host` reviewer has no back end."""

    id: ReviewerId
    reviewer: Reviewer | None

    @property
    def identity(self) -> str:
        return self.reviewer.identity if self.reviewer else HOST

    @property
    def key(self) -> str:
        return f"{self.identity}\0{self.id.stance}"

    @property
    def digest(self) -> str:
        return reviewer_digest(self.key)

    @property
    def digests(self) -> tuple[str, ...]:
        """Its open findings may be stored under the identity that it had before its own settings were read."""
        former = self.reviewer.former_identity if self.reviewer else HOST
        return tuple(dict.fromkeys((self.digest, reviewer_digest(f"{former}\0{self.id.stance}"))))

    @property
    def destination(self) -> str:
        return self.reviewer.destination() if self.reviewer else "your coding agent"


class Panel(Struct, frozen=True, dict=True):
    members: tuple[PanelMember, ...]
    # Who takes a rule's task, each if the one before fails. None if every member takes it.
    rule_members: tuple[PanelMember, ...] | None
    # Those that the default panel would have, were they installed.
    absent: tuple[ReviewerId, ...] = ()

    @property
    def everyone(self) -> list[PanelMember]:
        return list(dict.fromkeys((*self.members, *(self.rule_members or ()))))

    @cached_property
    def by_digest(self) -> dict[str, PanelMember]:
        former = {digest: member for member in self.everyone for digest in member.digests}
        return former | {member.digest: member for member in self.everyone}

    @property
    def ids_by_digest(self) -> dict[str, ReviewerId]:
        return {digest: member.id for digest, member in self.by_digest.items()}

    def goes_to_all(self, task: Task) -> bool:
        return task.rule.is_general or self.rule_members is None

    def lines_for(self, task: Task) -> list[tuple[PanelMember, ...]]:
        """Each line answers the task once, through the first of its members that can."""
        if task.obstacle:
            return []
        if self.goes_to_all(task):
            return [(member,) for member in self.members]
        return [self.rule_members] if self.rule_members else []


def named_reviewers(options: Options, config: ConfigFile) -> list[ReviewerId]:
    """The panel that flags, the environment or a config names. Empty if none does."""
    from_environment = [spec.strip() for spec in os.environ.get(PANEL_VARIABLE, "").split(",") if spec.strip()]
    for reviewers, adversaries in (
        (options.reviewers, options.adversaries),
        (from_environment, ()),
        (config.reviewers, config.adversaries),
    ):
        if reviewers or adversaries:
            return [*map(ReviewerId, reviewers), *(ReviewerId(spec, "adversarial") for spec in adversaries)]
    return []


def choose_panel(options: Options, config: ConfigFile) -> Panel:
    """Raises UsageError for a spec that names no reviewer. Starts nothing."""
    named = named_reviewers(options, config)
    chosen, absent = (named, []) if named else _installed(config)
    known: dict[str, PanelMember] = {}

    def members_for(wanted: Sequence[ReviewerId]) -> tuple[PanelMember, ...]:
        # Two spellings of one reviewer are one member: agreeing with itself must not count as a second opinion.
        members = [_member(reviewer, config) for reviewer in wanted]
        return tuple(dict.fromkeys(known.setdefault(member.key, member) for member in members))

    members = members_for(chosen)
    if config.rule_reviewers == ("all",):
        return Panel(members, None, tuple(absent))
    host = [member.id for member in members if member.reviewer is None]
    rule_members = members_for([*map(ReviewerId, config.rule_reviewers), *host]) if config.rule_reviewers else members
    return Panel(members, rule_members, tuple(absent))


def _installed(config: ConfigFile) -> tuple[list[ReviewerId], list[ReviewerId]]:
    programs = installed_programs()
    claude = [ReviewerId(f"claude:{config.review_model}")] if "claude" in programs else []
    codex = [ReviewerId("codex"), ReviewerId("codex", "adversarial")]
    if "codex" in programs:
        return [*claude, *codex], []
    if claude:
        return claude, codex
    return [ReviewerId("pi")] if "pi" in programs else [], []


def _member(reviewer: ReviewerId, config: ConfigFile) -> PanelMember:
    if reviewer.name.strip().lower() != HOST:
        return PanelMember(reviewer, make_reviewer(reviewer.name, claude_model=config.review_model))
    if reviewer.stance == "adversarial":
        raise UsageError("The `host` reviewer cannot be an adversary. Use --reviewer host.")
    return PanelMember(reviewer, None)
