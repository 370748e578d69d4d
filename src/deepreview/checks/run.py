"""Which checks a project has, and running them."""

from collections.abc import Callable, Collection
from pathlib import Path

from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.project import Project
from deepreview.checks.rule import Check
from deepreview.model.answers import Severity
from deepreview.model.change import Change
from deepreview.policy.architecture import Architecture
from deepreview.policy.fitness import Fitness, FitnessRule

DUPLICATE, NAMING = "entropy:duplicate", "entropy:naming"


def check_names(architecture: Architecture, fitness: Fitness) -> list[str]:
    """The names that `--rule` accepts."""
    return [*_rules(architecture, fitness), DUPLICATE, NAMING]


def run_checks(
    change: Change,
    architecture: Architecture,
    fitness: Fitness,
    *,
    names: Collection[str],
    whole_project: bool,
    entropy: bool,
    left_out: Callable[[str], str | None],
    cache_folder: Path | None,
) -> CheckOutcome:
    """Run the named checks on what the change brought in, or with `whole_project` on every file.

    `entropy` widens only the duplicate and naming checks to every file. Naming runs only then, or when it is named
    without the duplicate check. `left_out` gives the reason why a file is not the project's own code.
    """
    project = Project(change, whole_project, left_out, cache_folder)
    rules = _rules(architecture, fitness)
    outcome = _run_rules(project, [Check(name, *rules[name], project) for name in rules if name in names])
    if entropy and not whole_project:
        project = Project(change, True, left_out, cache_folder)
    if DUPLICATE in names:
        from deepreview.checks.duplicates.check import check_duplicates

        outcome += check_duplicates(project, architecture.max_similar_blocks)
    if NAMING in names and (entropy or DUPLICATE not in names):
        from deepreview.checks.naming import check_naming

        outcome += check_naming(project, architecture.naming)
    return outcome


def _rules(architecture: Architecture, fitness: Fitness) -> dict[str, tuple[Severity, FitnessRule]]:
    """What rules.yaml says is checked as if fitness.json had said it, at the severity between its two."""
    rules: dict[str, tuple[Severity, FitnessRule]] = {}
    if layers := architecture.layers:
        shared = architecture.cross_cutting
        rule = FitnessRule(id="layers", kind="layer-violation", required=False, layers=layers, cross_cutting=shared)
        rules["architecture:layers"] = ("warning", rule)
    if limit := architecture.max_file_lines:
        rules["style:max_file_lines"] = (
            "warning",
            FitnessRule(id="size", kind="line-count", required=False, max=limit),
        )
    for rule in fitness.rules:
        rules[f"fitness:{rule.id}"] = ("critical" if rule.required else "note", rule)
    return rules


def _run_rules(project: Project, checks: list[Check]) -> CheckOutcome:
    if not checks:
        return CheckOutcome()
    from deepreview.checks import colocated, cycles, forbidden, layers, line_count
    from deepreview.checks.import_graph import Imports

    imports = Imports(project)
    runners: dict[str, Callable[[Check], CheckOutcome]] = {
        "circular": lambda check: cycles.check_cycles(check, imports),
        "layer-violation": lambda check: layers.check_layers(check, imports),
        "line-count": line_count.check_line_count,
        "forbidden-pattern": forbidden.check_forbidden,
        "colocated": colocated.check_colocated,
    }
    outcome = sum((runners[check.rule.kind](check) for check in checks), CheckOutcome())
    imports.save()
    return outcome
