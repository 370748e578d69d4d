"""`dismiss`: from findings' ids in saved reports to entries in `dismissed.yaml`."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

from deepreview.change.collect import Project
from deepreview.findings.dismiss import dismissal_of
from deepreview.model.options import Options
from deepreview.model.results import Finding
from deepreview.policy.dismissals import add_dismissals
from deepreview.problems import UsageError
from deepreview.store.reports import LAST_CHECK, findings_in, report_names
from deepreview.text.strings import one_line

_SHORTEST_PREFIX = 4


class Dismissed(NamedTuple):
    finding: Finding
    is_new: bool


def dismiss(options: Options, finding_ids: Sequence[str], reason: str) -> list[Dismissed]:
    """Dismisses all of them with their copies under other rules, or none if an id is wrong."""
    if not reason.strip():
        raise UsageError("A dismissal needs a reason: the team will read it.")
    root = Project(options).root
    reports, read = (LAST_CHECK, *report_names(root)), cache(partial(findings_in, root))
    defects = {copies[0].id: copies for copies in (_with_copies(typed, reports, read) for typed in finding_ids)}
    entries = {finding.id: dismissal_of(finding, reason.strip()) for own in defects.values() for finding in own}
    added = {entry.id for entry in add_dismissals(root, list(entries.values()))}
    return [Dismissed(own[0], any(finding.id in added for finding in own)) for own in defects.values()]


def _with_copies(typed: str, reports: Sequence[str], read: Callable[[str], list[Finding]]) -> list[Finding]:
    """The finding as the newest report that has it gives it, and then its copies."""
    wanted = typed.strip().lower()
    for findings in map(read, reports) if len(wanted) >= _SHORTEST_PREFIX else ():
        matches = [finding for finding in findings if finding.id.startswith(wanted)]
        if len(matches) > 1:
            ids = ", ".join(finding.id for finding in matches)
            raise UsageError(f"'{wanted}' starts the ids {ids}. Give more of it.")
        if matches:
            first = matches[0].same_as or matches[0].id
            return matches + [f for f in findings if first in (f.id, f.same_as) and f is not matches[0]]
    raise UsageError(f"No saved report has a finding '{one_line(typed, 60)}'. A review prints each finding's id.")
