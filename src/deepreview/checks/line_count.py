"""Files that are too long. One that was too long before is reported only if the change makes it longer."""

from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.rule import Check
from deepreview.code.languages import language_of
from deepreview.code.readable import why_unread
from deepreview.system.blob import Blob


def check_line_count(check: Check) -> CheckOutcome:
    project, limit = check.project, check.rule.max

    def covers(path: str) -> bool:
        return bool(check.rule.include or language_of(path)) and check.covers(path)

    findings, unread = [], {}
    for path, blob in project.now.read([path for path in project.subjects if covers(path)]):
        old_path = project.old_path(path)
        old = project.old_files.get(old_path) if project.only_new and covers(old_path) else None
        if (old and old.digest == blob.digest) or (blob.kind == "binary" and not language_of(path)):
            continue
        if reason := why_unread(blob):
            unread[path] = reason
        elif (lines := _count_lines(blob)) > max(limit, _count_lines(old)):
            growth = f", up from {_count_lines(old):,}" if old else ""
            findings.append(
                check.finding(
                    path,
                    None,
                    f"The file is over the limit of {limit:,} lines",
                    f"It has {lines:,} lines{growth}.",
                    "Split it by responsibility.",
                    "architecture",
                )
            )
    return CheckOutcome(tuple(findings)) + check.unchecked(unread)


def _count_lines(blob: Blob | None) -> int:
    return blob.data.count(b"\n") + (not blob.data.endswith(b"\n")) if blob and blob.data else 0
