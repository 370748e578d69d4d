"""Which rules and checks a run is about."""

from collections.abc import Sequence

from msgspec import Struct

from deepreview.base.problems import Problem, UsageError, suggestion
from deepreview.base.rules import ENTROPY, GENERAL, Rule
from deepreview.stages.session import Session


class Selection(Struct, frozen=True):
    rules: tuple[Rule, ...]
    checks: tuple[str, ...] = ()
    general: bool = False
    entropy: bool = False


def select(session: Session, checks: Sequence[str] = (), *, built_in: bool = False) -> Selection:
    """`built_in` adds the rules that only `review` has. A rule that is asked for by name runs whatever its cadence."""
    options = session.options
    if options.rules:
        _require_known(session, {*(rule.name for rule in session.rules), *checks, *(GENERAL, ENTROPY) * built_in})
        return Selection(
            tuple(rule for rule in session.rules if rule.name in options.rules),
            tuple(name for name in checks if name in options.rules),
            general=built_in and GENERAL in options.rules,
            entropy=built_in and (options.entropy or ENTROPY in options.rules),
        )
    rules = tuple(rule for rule in session.rules if options.cadence in ("all", rule.cadence))
    general = built_in and options.cadence != "pull_request"
    if not rules and not general and (session.rules or options.cadence == "pull_request"):
        session.problems.append(Problem("warning", f"No rule has the cadence {options.cadence}. Try --cadence all."))
    return Selection(rules, tuple(checks), general, entropy=built_in and options.entropy)


def select_checks(session: Session, checks: Sequence[str]) -> list[str]:
    """For a run with no model: all checks, or for the entropy scan its own."""
    offered = [name for name in checks if name.startswith("entropy:") or not session.options.entropy]
    _require_known(session, set(offered))
    return [name for name in offered if name in session.options.rules or not session.options.rules]


def _require_known(session: Session, known: set[str]) -> None:
    for name in session.options.rules:
        if name not in known:
            broken = "".join([f"\nThis did not load: {problem}" for problem in session.problems if problem.line][:3])
            raise UsageError(f"There is no rule or check named '{name}' here. {suggestion(name, known)}{broken}")
