"""GitLab's Code Quality report."""

from deepreview.model.results import Result
from deepreview.report.notices import Notice, notices, placed
from deepreview.text.encoding import to_json
from deepreview.text.strings import one_line, printable

_SEVERITIES = {"critical": "critical", "warning": "major", "note": "info"}
# GitLab shows the description as one row of a list.
_MAX_DESCRIPTION = 1000


def render(result: Result) -> str:
    return to_json([_issue(placed(notice, result)) for notice in notices(result)], indent=1) + "\n"


def _issue(notice: Notice) -> dict[str, object]:
    assert notice.path and notice.lines
    description = f"{notice.title.rstrip('.')}. {notice.body}"
    return {
        "description": one_line(description, _MAX_DESCRIPTION),
        "check_name": notice.rule,
        "fingerprint": notice.fingerprint,
        "severity": _SEVERITIES[notice.severity],
        "location": {"path": printable(notice.path), "lines": {"begin": notice.lines[0], "end": notice.lines[1]}},
    }
