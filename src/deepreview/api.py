"""The public Python API. What is named in `__all__` keeps working in later releases; no other module promises that."""

from deepreview.check import run_check
from deepreview.model.options import Options
from deepreview.model.results import Finding, Plan, Result
from deepreview.plan import run_plan
from deepreview.problems import UsageError
from deepreview.review import run_review

__all__ = ["Finding", "Options", "Plan", "Result", "UsageError", "check", "plan", "review"]


def plan(options: Options | None = None) -> Plan:
    """What `deepreview plan` does: write the prompts of the pending rule tasks. Calls no model."""
    return run_plan(options or Options())


def review(options: Options | None = None) -> Result:
    """What `deepreview review` does, printing nothing. Raises UsageError where the command exits 2."""
    return run_review(options or Options())


def check(options: Options | None = None, *, whole_project: bool = False) -> Result:
    """What `deepreview check` does: only the checks that need no model."""
    return run_check(options or Options(), whole_project=whole_project)
