"""Runs the checks that need no model."""

from collections.abc import Collection

from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.run import check_names, run_checks
from deepreview.checks.schemas import run_schema_checks, schema_check_names
from deepreview.stages.session import Session


def available_checks(session: Session) -> list[str]:
    return [*check_names(session.architecture, session.fitness), *schema_check_names(session.schemas)]


def check(session: Session, names: Collection[str], *, whole_project: bool = False) -> CheckOutcome:
    options, change = session.options, session.change
    built_in = run_checks(
        change,
        session.architecture,
        session.fitness,
        names=[name for name in names if not name.startswith("schema:")],
        whole_project=whole_project,
        entropy=options.entropy,
        left_out=session.left_out.by_name,
        cache_folder=None if options.no_cache else session.cache.folder / "checks",
    )
    return built_in + run_schema_checks(
        change, session.schemas, names=names, whole_project=whole_project, untrusted=options.untrusted
    )
