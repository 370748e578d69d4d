"""The tools that plan reviews and record passes."""

from pathlib import Path
from typing import Literal

from deepreview.model.options import Options
from deepreview.model.results import Plan
from deepreview.problems import Problem


def get_review_instructions(
    folder: Path,
    files: list[str] | str = "",
    review_cadence: Literal["change_cycle", "pull_request", "all"] = "change_cycle",
    autostart_reviews_if_possible: bool = True,
) -> Plan:
    """Starting the reviews is the host's part, so `autostart_reviews_if_possible` changes nothing here."""
    from deepreview.plan import run_plan

    return run_plan(Options(folder=folder, paths=_paths(files), cadence=review_cadence))


def get_configured_reviews(folder: Path, only_rules_matching_files: list[str] | str = "") -> list[object]:
    from deepreview.tasks.listing import list_rules

    options = Options(folder=folder, paths=_paths(only_rules_matching_files), cadence="all")
    listing = list_rules(options, must_exist=False)
    return [*listing.rules, *(_parse_error(problem) for problem in listing.problems if problem.level == "error")]


def mark_review_as_passed(folder: Path, review_id: str) -> dict[str, str]:
    from deepreview.tasks.handoff import record_passes

    record_passes(Options(folder=folder), [review_id.strip()])
    return {"passed": review_id.strip()}


def _paths(given: list[str] | str) -> tuple[str, ...]:
    return tuple(filter(None, [given] if isinstance(given, str) else given))


def _parse_error(problem: Problem) -> dict[str, object]:
    """It has every key of a rule, so that a host can show the list without telling them apart."""
    return {
        "name": f"PARSE_ERROR:{problem.path or ''}",
        "description": str(problem),
        "defining_file": f"{problem.path or ''}:{problem.line or 1}",
        **dict.fromkeys(("strategy", "cadence", "cache_invalidates_on", "reviewer")),
        "include_patterns": [],
        "exclude_patterns": [],
    }
