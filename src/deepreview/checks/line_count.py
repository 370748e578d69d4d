"""Files that are too long. On a change, those that it takes past the limit."""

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
        lines, old_lines = _count_lines(check, path, blob), _count_lines(check, old_path, old)
        if reason := why_unread(blob):
            unread[path] = reason
        elif old_lines <= limit < lines or (check.forbids_growth and limit < old_lines < lines):
            title = f"The file is over the limit of {limit:,} lines"
            detail = f"It has {lines:,} lines, up from {old_lines:,}." if old else f"It has {lines:,} lines."
            fix = "Split it by responsibility."
            findings.append(check.finding(path, None, title, detail, fix, "architecture", size=lines))
    return CheckOutcome(tuple(findings)) + check.unchecked(unread)


def _count_lines(check: Check, path: str, blob: Blob | None) -> int:
    if blob is None or not (text := blob.text):
        return 0
    lines = text.count("\n") + (not text.endswith("\n"))
    return max(lines - len(check.exempt_lines(path, blob)), 0)
