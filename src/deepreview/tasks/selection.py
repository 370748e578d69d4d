"""Which rules and checks a run is about."""

from collections.abc import Sequence

from msgspec import Struct

from deepreview.model.rules import ENTROPY, GENERAL, Rule
from deepreview.problems import Problem, UsageError, suggestion
from deepreview.workspace import Workspace


class Selection(Struct, frozen=True):
    rules: tuple[Rule, ...]
    checks: tuple[str, ...] = ()
    general: bool = False
    entropy: bool = False

    @property
    def rule_keys(self) -> list[tuple[str, str]]:
        """The source and the name of each rule."""
        built_in = [name for name, is_on in ((GENERAL, self.general), (ENTROPY, self.entropy)) if is_on]
        return [*((rule.source, rule.name) for rule in self.rules), *(("", name) for name in built_in)]


def select(workspace: Workspace, checks: Sequence[str] = (), *, built_in: bool = False) -> Selection:
    """`built_in` adds the rules that only `review` has. A rule that is asked for by name runs whatever its cadence."""
    options = workspace.options
    if options.rules:
        _require_known(workspace, {*(rule.name for rule in workspace.rules), *checks, *(GENERAL, ENTROPY) * built_in})
        return Selection(
            tuple(rule for rule in workspace.rules if rule.name in options.rules),
            tuple(name for name in checks if name in options.rules),
            general=built_in and GENERAL in options.rules,
            entropy=built_in and (options.entropy or ENTROPY in options.rules),
        )
    rules = tuple(rule for rule in workspace.rules if options.cadence in ("all", rule.cadence))
    general = built_in and not options.rules_only and options.cadence != "pull_request"
    if not rules and not general and (workspace.rules or options.cadence == "pull_request"):
        workspace.problems.append(Problem("warning", f"No rule has the cadence {options.cadence}. Try --cadence all."))
    return Selection(rules, tuple(checks), general, entropy=built_in and options.entropy)


def select_checks(workspace: Workspace, checks: Sequence[str]) -> list[str]:
    """For a run with no model: all checks, or for the entropy scan its own."""
    offered = [name for name in checks if name.startswith("entropy:") or not workspace.options.entropy]
    _require_known(workspace, set(offered))
    return [name for name in offered if name in workspace.options.rules or not workspace.options.rules]


def _require_known(workspace: Workspace, known: set[str]) -> None:
    for name in workspace.options.rules:
        if name not in known:
            broken = "".join([f"\nThis did not load: {problem}" for problem in workspace.problems if problem.line][:3])
            raise UsageError(f"There is no rule or check named '{name}' here. {suggestion(name, known)}{broken}")
