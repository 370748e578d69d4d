"""SARIF 2.1.0, as GitHub code scanning and reviewdog read it."""

import os
from urllib.parse import quote

from deepreview import __version__
from deepreview.model.results import Result
from deepreview.report.markdown_text import inline
from deepreview.report.notices import Notice, is_complete, notices, placed
from deepreview.text.encoding import to_json

# Code scanning keeps no more, and refuses a file with five times as many.
MAX_RESULTS = 5000

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"critical": "error", "warning": "warning", "note": "note"}
# In a message, braces are placeholders.
_PLAIN_BRACES = str.maketrans({"{": "{{", "}": "}}"})
_MARKDOWN_BRACES = str.maketrans({"{": "&#123;", "}": "&#125;"})


def render(result: Result) -> str:
    listed = notices(result)
    about_code = [placed(notice, result) for notice in listed if notice.about_code]
    about_run = [notice for notice in listed if not notice.about_code]
    shown = about_code[:MAX_RESULTS]
    if left_out := len(about_code) - len(shown):
        title = f"The last {left_out:,} results are left out. `--format json` has them all."
        about_run.append(Notice(rule="review:problem", severity="warning", title=title))
    rules = dict.fromkeys(notice.rule for notice in shown)
    invocation = {
        "executionSuccessful": is_complete(result),
        "exitCode": result.exit_code,
        "toolExecutionNotifications": [_entry(notice) for notice in about_run],
    }
    run = {
        "tool": {"driver": {"name": "deepreview", "version": __version__, "rules": [*map(_rule, rules)]}},
        "invocations": [invocation],
        "results": [_result(notice) for notice in shown],
        "properties": {"verdict": result.verdict, "summary": result.summary},
    }
    return to_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _rule(name: str) -> dict[str, object]:
    return {
        "id": name,
        "shortDescription": {"text": _plain(f"deepreview: {name}")},
        "fullDescription": {"text": _plain(f"What deepreview found under its rule {name}.")},
        "help": {"text": "Mend the code, or run `deepreview dismiss ID --reason TEXT` and commit what that writes."},
    }


def _result(notice: Notice) -> dict[str, object]:
    # Code scanning reads this fingerprint and no other.
    return {
        "ruleId": notice.rule,
        **_entry(notice),
        "partialFingerprints": {"primaryLocationLineHash": notice.fingerprint},
    }


def _entry(notice: Notice) -> dict[str, object]:
    message = {"text": _plain(notice.text), "markdown": "  \n".join(map(_markdown, notice.text.splitlines()))}
    entry: dict[str, object] = {"level": _LEVELS[notice.severity], "message": message}
    if notice.path:
        first, last = notice.lines or (1, 1)
        file, region = {"uri": quote(os.fsencode(notice.path))}, {"startLine": first, "endLine": last}
        entry["locations"] = [{"physicalLocation": {"artifactLocation": file, "region": region}}]
    return entry


def _plain(text: str) -> str:
    """Even in plain text, SARIF makes a link of `[text](target)`."""
    return text.replace("](", "] (").translate(_PLAIN_BRACES)


def _markdown(row: str) -> str:
    """reviewdog posts this as it is, and would show a doubled brace. An entity does not work in a code span."""
    return inline(row.replace("`", "") if "{" in row or "}" in row else row).translate(_MARKDOWN_BRACES)
