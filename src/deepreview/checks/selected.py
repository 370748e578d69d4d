"""Runs the checks that need no model."""

from collections.abc import Collection

from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.parse_cache import ParseCaches
from deepreview.checks.project import Project
from deepreview.checks.run import check_names, run_checks
from deepreview.checks.schemas import run_schema_checks, schema_check_names
from deepreview.policy.contracts import touches_contracts
from deepreview.workspace import Workspace


def available_checks(workspace: Workspace) -> list[str]:
    return [*check_names(workspace.architecture, workspace.fitness), *schema_check_names(workspace.schemas)]


def check(workspace: Workspace, names: Collection[str], *, whole_project: bool = False) -> CheckOutcome:
    options, change = workspace.options, workspace.change
    if touches_contracts(change):
        # Loading them is what reports one that the change breaks.
        _ = workspace.contracts
    caches = ParseCaches(None if options.no_cache else workspace.cache.folder / "checks")
    project = Project(change, whole_project, workspace.left_out.by_name, caches)
    built_in = run_checks(project, workspace.architecture, workspace.fitness, names, entropy=options.entropy)
    return built_in + run_schema_checks(
        change, workspace.schemas, names=names, whole_project=whole_project, untrusted=options.untrusted
    )
