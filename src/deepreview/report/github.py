"""GitHub Actions: workflow commands, which become annotations, and the job summary."""

from deepreview.model.results import Result
from deepreview.report import markdown
from deepreview.report.lines import line, plain
from deepreview.report.notices import Notice, notices
from deepreview.text.strings import path_and_line, printable, without_log_commands

# The runner drops the whole summary of a step once it passes 1 MiB.
MAX_SUMMARY_BYTES = 1_000_000

_COMMANDS = {"critical": "error", "warning": "warning", "note": "notice"}
_MESSAGE_ESCAPES = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_MESSAGE = str.maketrans(_MESSAGE_ESCAPES)
_IN_PROPERTY = str.maketrans(_MESSAGE_ESCAPES | {":": "%3A", ",": "%2C"})


def render(result: Result) -> str:
    """The runner makes annotations of the first ten of each level, and shows the rest in the log."""
    verdict = line(f"deepreview: {result.verdict or 'no verdict'}. {result.summary}")
    return "".join(map(_command, notices(result))) + plain([verdict])


def job_summary(result: Result) -> str:
    report = markdown.render(result).encode(errors="replace")
    if len(report) <= MAX_SUMMARY_BYTES:
        return report.decode()
    # Said first, since the cut may fall inside a code block.
    notice = "**This report is cut off at 1 MB. `--format markdown` gives all of it.**\n\n"
    return notice + report[:MAX_SUMMARY_BYTES].rpartition(b"\n")[0].decode() + "\n"


def _command(notice: Notice) -> str:
    first, last = notice.lines or (None, None)
    properties = {"file": notice.path, "line": first, "endLine": last, "title": f"{notice.rule}: {notice.title}"[:255]}
    listed = ",".join(f"{name}={_escaped(value, _IN_PROPERTY)}" for name, value in properties.items() if value)
    # The log shows the message alone, so that names the place too.
    place = path_and_line(notice.path, first)
    message = f"{place}: {notice.text}" if place else notice.text
    return f"::{_COMMANDS[notice.severity]} {listed}::{_escaped(message, _IN_MESSAGE)}\n"


def _escaped(value: object, escapes: dict[int, str]) -> str:
    return without_log_commands(printable(str(value)).translate(escapes))
