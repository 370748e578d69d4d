"""reviewdog's own format, from which it comments on the forges that `--post` does not serve."""

from deepreview.model.results import Result
from deepreview.report.markdown_text import inline
from deepreview.report.notices import Notice, notices, placed
from deepreview.text.encoding import to_json
from deepreview.text.strings import printable

_SEVERITIES = {"critical": "ERROR", "warning": "WARNING", "note": "INFO"}


def render(result: Result) -> str:
    diagnostics = [_diagnostic(placed(notice, result)) for notice in notices(result)]
    return to_json({"source": {"name": "deepreview"}, "diagnostics": diagnostics}, indent=1) + "\n"


def _diagnostic(notice: Notice) -> dict[str, object]:
    assert notice.path and notice.lines
    # With no columns, a range is whole lines and includes its last.
    lines = {"start": {"line": notice.lines[0]}, "end": {"line": notice.lines[1]}}
    diagnostic: dict[str, object] = {
        # reviewdog posts the message and the rule's name as Markdown.
        "message": "  \n".join(map(inline, notice.text.splitlines())),
        "location": {"path": printable(notice.path), "range": lines},
        "severity": _SEVERITIES[notice.severity],
        "code": {"value": inline(notice.rule)},
    }
    if notice.suggestion is not None:
        diagnostic["suggestions"] = [{"range": lines, "text": notice.suggestion}]
    return diagnostic
