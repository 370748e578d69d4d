"""Who reviews."""

import os
from collections.abc import Sequence

from msgspec import Struct

from deepreview.model.options import Options
from deepreview.model.outcome import ReviewerId
from deepreview.model.task import Task
from deepreview.policy.config import ConfigFile
from deepreview.problems import UsageError
from deepreview.reviewers.protocol import Reviewer
from deepreview.reviewers.registry import installed_programs, make_reviewer

HOST = "host"
PANEL_VARIABLE = "DEEPREVIEW_REVIEWERS"
NO_REVIEWER = (
    "No reviewer was found, so the tasks that need a model were not done. Install Claude Code, Codex or Pi, or name "
    "a model with --reviewer (anthropic:MODEL, openai:MODEL, ollama:MODEL). `deepreview doctor` shows what works."
)


class PanelMember(Struct, frozen=True, eq=False):
    """A place on the panel. The `host` reviewer has no back end."""

    voice: ReviewerId
    reviewer: Reviewer | None

    @property
    def identity(self) -> str:
        return self.reviewer.identity if self.reviewer else HOST

    @property
    def key(self) -> str:
        return f"{self.identity}\0{self.voice.stance}"


class Panel(Struct, frozen=True):
    seats: tuple[PanelMember, ...]
    # Who takes a rule's task, each if the one before fails. None if every seat takes it.
    rule_seats: tuple[PanelMember, ...] | None
    # Those that the default panel would have, were they installed.
    absent: tuple[ReviewerId, ...] = ()

    @property
    def everyone(self) -> list[PanelMember]:
        return list(dict.fromkeys((*self.seats, *(self.rule_seats or ()))))

    def lines_for(self, task: Task) -> list[tuple[PanelMember, ...]]:
        """Each line answers the task once, through the first of its seats that can."""
        if task.obstacle:
            return []
        if task.rule.is_general or self.rule_seats is None:
            return [(seat,) for seat in self.seats]
        return [self.rule_seats] if self.rule_seats else []


def named_voices(options: Options, config: ConfigFile) -> list[ReviewerId]:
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
    voices, absent = (named, []) if (named := named_voices(options, config)) else _installed(config)
    known: dict[str, PanelMember] = {}

    def seats_for(wanted: Sequence[ReviewerId]) -> tuple[PanelMember, ...]:
        # Two spellings of one reviewer are one seat: agreeing with itself must not count as a second opinion.
        seats = [_seat(voice, config) for voice in wanted]
        return tuple(dict.fromkeys(known.setdefault(seat.key, seat) for seat in seats))

    seats = seats_for(voices)
    if config.rule_reviewers == ("all",):
        return Panel(seats, None, tuple(absent))
    host = [seat.voice for seat in seats if seat.reviewer is None]
    rule_seats = seats_for([*map(ReviewerId, config.rule_reviewers), *host]) if config.rule_reviewers else seats
    return Panel(seats, rule_seats, tuple(absent))


def _installed(config: ConfigFile) -> tuple[list[ReviewerId], list[ReviewerId]]:
    programs = installed_programs()
    claude = [ReviewerId(f"claude:{config.review_model}")] if "claude" in programs else []
    codex = [ReviewerId("codex"), ReviewerId("codex", "adversarial")]
    if "codex" in programs:
        return [*claude, *codex], []
    if claude:
        return claude, codex
    return [ReviewerId("pi")] if "pi" in programs else [], []


def _seat(voice: ReviewerId, config: ConfigFile) -> PanelMember:
    if voice.name.strip().lower() != HOST:
        return PanelMember(voice, make_reviewer(voice.name, claude_model=config.review_model))
    if voice.stance == "adversarial":
        raise UsageError("The `host` reviewer cannot be an adversary. Use --reviewer host.")
    return PanelMember(voice, None)
