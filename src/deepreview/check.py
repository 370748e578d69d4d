"""What `review.py` does, with no model. Commit hooks run it, so it imports nothing of the panel."""

from msgspec.structs import replace

from deepreview.checks.selected import available_checks, check
from deepreview.model.options import Options
from deepreview.model.results import Result
from deepreview.result.conclude import conclude
from deepreview.result.judging import judge_checks
from deepreview.result.record import record_check
from deepreview.tasks.selection import select_checks
from deepreview.workspace import open_workspace


def run_check(options: Options, *, whole_project: bool = False) -> Result:
    """With `options.entropy` it is the entropy scan."""
    whole_project = (whole_project or options.entropy) and not options.paths
    workspace = open_workspace(options, needs_change=not whole_project)
    checked = check(workspace, select_checks(workspace, available_checks(workspace)), whole_project=whole_project)
    findings = judge_checks(workspace, checked.findings)
    had_files = whole_project or bool(workspace.change.files)
    result = conclude(workspace, checked, findings, checks_suffice=had_files)
    return record_check(workspace, replace(result, whole_project=whole_project))
