"""The road of `review.py` with no model. Commit hooks run it, so it imports nothing of the panel."""

from msgspec.structs import replace

from deepreview.base.options import Options
from deepreview.base.results import Result
from deepreview.stages.checking import available_checks, check
from deepreview.stages.concluding import conclude
from deepreview.stages.judging import judge_checks
from deepreview.stages.recording import record_check
from deepreview.stages.selection import select_checks
from deepreview.stages.session import open_session


def run_check(options: Options, *, whole_project: bool = False) -> Result:
    """With `options.entropy` it is the entropy scan."""
    whole_project = (whole_project or options.entropy) and not options.paths
    session = open_session(options, needs_change=not whole_project)
    checked = check(session, select_checks(session, available_checks(session)), whole_project=whole_project)
    heard = judge_checks(session, checked.findings)
    had_files = whole_project or bool(session.change.files)
    result = conclude(session, checked, heard, checks_suffice=had_files)
    return record_check(session, replace(result, whole_project=whole_project))
