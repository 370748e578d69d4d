"""Runs the checks that need no model."""

from collections.abc import Collection

from deepreview.checks.outcome import CheckOutcome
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
    built_in = run_checks(
        change,
        workspace.architecture,
        workspace.fitness,
        names=[name for name in names if not name.startswith("schema:")],
        whole_project=whole_project,
        entropy=options.entropy,
        left_out=workspace.left_out.by_name,
        cache_folder=None if options.no_cache else workspace.cache.folder / "checks",
    )
    return built_in + run_schema_checks(
        change, workspace.schemas, names=names, whole_project=whole_project, untrusted=options.untrusted
    )
