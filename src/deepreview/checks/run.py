"""Which checks a project has, and running them."""

from collections.abc import Callable, Collection, Iterator

from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.project import Project
from deepreview.checks.rule import Check, Guideline
from deepreview.policy.architecture import Architecture
from deepreview.policy.fitness import Fitness, FitnessRule

LAYERS, FILE_LINES = "architecture:layers", "style:max_file_lines"
DUPLICATE, NAMING = "entropy:duplicate", "entropy:naming"


def check_names(architecture: Architecture, fitness: Fitness) -> list[str]:
    """The names that `--rule` accepts."""
    guidelines = {LAYERS: architecture.layers, FILE_LINES: architecture.max_file_lines}
    declared = [name for name, setting in guidelines.items() if setting]
    return [*declared, *(f"fitness:{rule.id}" for rule in fitness.rules), DUPLICATE, NAMING]


def run_checks(
    project: Project, architecture: Architecture, fitness: Fitness, names: Collection[str], *, entropy: bool = False
) -> CheckOutcome:
    """Run the named checks.

    `entropy` widens only the duplicate and naming checks to every file. Naming runs only then, or when it is named
    without the duplicate check.
    """
    outcome = _run_rules(project, [check for check in _checks(project, architecture, fitness) if check.name in names])
    if entropy and not project.whole:
        project = Project(project.change, True, project.left_out, project.caches)
    if DUPLICATE in names:
        from deepreview.checks.duplicates.check import check_duplicates

        outcome += check_duplicates(project, architecture.entropy)
    if NAMING in names and (entropy or DUPLICATE not in names):
        from deepreview.checks.naming import check_naming

        outcome += check_naming(project, architecture.naming)
    project.caches.save()
    return outcome


def _checks(project: Project, architecture: Architecture, fitness: Fitness) -> Iterator[Check]:
    """What rules.yaml says is checked as if fitness.json had said it, but as a guideline."""
    if layers := architecture.layers:
        shared = architecture.cross_cutting
        rule = FitnessRule(id="layers", kind="layer-violation", required=False, layers=layers, cross_cutting=shared)
        yield Guideline(LAYERS, rule, project, covers_tests=False)
    if limit := architecture.max_file_lines:
        rule = FitnessRule(id="size", kind="line-count", required=False, max=limit)
        yield Guideline(FILE_LINES, rule, project, covers_tests=architecture.limits_tests)
    for rule in fitness.rules:
        yield Check(f"fitness:{rule.id}", "critical" if rule.required else "note", rule, project)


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
    return sum((runners[check.rule.kind](check) for check in checks), CheckOutcome())
