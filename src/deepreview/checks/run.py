"""Which checks a project has, and running them."""

from collections.abc import Callable, Collection
from pathlib import Path

from deepreview.base.change import Change
from deepreview.checks.outcome import CheckOutcome
from deepreview.policy.architecture import Architecture
from deepreview.policy.fitness import Fitness


def check_names(architecture: Architecture, fitness: Fitness) -> list[str]:
    """The names that `--rule` accepts."""
    names = ["architecture:layers"] * bool(architecture.layers)
    names += ["style:max_file_lines"] * bool(architecture.max_file_lines)
    return [*names, *(f"fitness:{rule.id}" for rule in fitness.rules), "entropy:duplicate", "entropy:naming"]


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
    return CheckOutcome()
