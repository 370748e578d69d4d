"""`dismiss`: from a finding's id in a saved report to an entry in `dismissed.yaml`."""

from deepreview.change.collect import Project
from deepreview.findings.dismiss import dismissal_of
from deepreview.model.options import Options
from deepreview.model.results import Finding
from deepreview.policy.dismissals import add_dismissal
from deepreview.problems import UsageError
from deepreview.store.reports import LAST_CHECK, findings_in, report_names
from deepreview.text.strings import one_line

_SHORTEST_PREFIX = 4


def dismiss(options: Options, finding_id: str, reason: str) -> tuple[Finding, bool]:
    """Returns the finding, and whether it is newly dismissed."""
    if not reason.strip():
        raise UsageError("A dismissal needs a reason: the team will read it.")
    root = Project(options).root
    wanted = finding_id.strip().lower()
    for name in (LAST_CHECK, *report_names(root)) if len(wanted) >= _SHORTEST_PREFIX else ():
        matches = [finding for finding in findings_in(root, name) if finding.id.startswith(wanted)]
        if len(matches) > 1:
            raise UsageError(
                f"'{wanted}' starts the ids {', '.join(finding.id for finding in matches)}. Give more of it."
            )
        if matches:
            return matches[0], add_dismissal(root, dismissal_of(matches[0], reason.strip()))
    raise UsageError(f"No saved report has a finding '{one_line(finding_id, 60)}'. `review` prints each finding's id.")
