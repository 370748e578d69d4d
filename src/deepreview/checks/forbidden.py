"""Lines that match a forbidden regular expression."""

import time
from contextlib import suppress
from typing import NamedTuple

from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.project import beyond
from deepreview.checks.rule import Check
from deepreview.code.languages import language_of
from deepreview.code.readable import why_unread
from deepreview.policy.fitness import FITNESS_PATH
from deepreview.system.blob import Blob
from deepreview.text.strings import code_span, one_line

SECONDS_PER_FILE = 2
_MAX_TIME_OUTS = 3
_MAX_FINDINGS_PER_FILE = 50


class _Hit(NamedTuple):
    path: str
    line: int
    text: str


class _Search:
    """One pattern, which is given up once it has run away on a few files."""

    def __init__(self, pattern: str) -> None:
        import regex

        self._search = regex.compile(pattern).search
        self._time_outs = 0

    def hits(self, path: str, blob: Blob) -> list[_Hit]:
        """Raises TimeoutError, with the cause."""
        if self._time_outs >= _MAX_TIME_OUTS:
            raise TimeoutError(f"the pattern was given up after it ran out of time on {_MAX_TIME_OUTS} files")
        lines = blob.text.replace("\r\n", "\n").removesuffix("\n").split("\n") if blob.data else []
        deadline = time.monotonic() + SECONDS_PER_FILE
        try:
            return [
                _Hit(path, number, line.strip())
                for number, line in enumerate(lines, 1)
                if self._search(line, timeout=max(deadline - time.monotonic(), 0))
            ]
        except (TimeoutError, MemoryError):
            self._time_outs += 1
            raise TimeoutError(f"the pattern took over {SECONDS_PER_FILE} s (simplify its nested repeats)") from None


def check_forbidden(check: Check) -> CheckOutcome:
    project, search = check.project, _Search(check.rule.pattern)
    hits, unread = [], {}
    for path, blob in project.now.read([p for p in project.subjects if p != FITNESS_PATH and check.covers(p)]):
        if blob.kind == "binary" and not language_of(path):
            continue
        if reason := why_unread(blob):
            unread[path] = reason
            continue
        try:
            hits += search.hits(path, blob)
        except TimeoutError as error:
            unread[path] = str(error)
    if hits and project.only_new:
        hits = _brought_in(check, search, hits)
    by_file: dict[str, list[int]] = {}
    for hit in hits:
        by_file.setdefault(hit.path, []).append(hit.line)
    title = f"The line matches the forbidden pattern {code_span(one_line(check.rule.pattern, 80))}"
    findings = [
        check.finding(path, line, title, _detail(lines), "Remove or replace the match.", "architecture")
        for path, lines in by_file.items()
        for line in lines[:_MAX_FINDINGS_PER_FILE]
    ]
    return CheckOutcome(tuple(findings)) + check.unchecked(unread)


def _brought_in(check: Check, search: _Search, hits: list[_Hit]) -> list[_Hit]:
    """A line that only moved, within the files that the rule covers, is not new."""
    project, old_hits = check.project, []
    for path, blob in project.old_files.items():
        if blob.kind == "text" and check.covers(path):
            with suppress(TimeoutError):
                old_hits += search.hits(path, blob)
    untouched_first = sorted(hits, key=lambda hit: project.wrote(hit.path, hit.line))
    return sorted(beyond(untouched_first, (hit.text for hit in old_hits), lambda hit: hit.text))


def _detail(lines: list[int]) -> str:
    if len(lines) > _MAX_FINDINGS_PER_FILE:
        return f"{len(lines):,} lines of this file match; the first {_MAX_FINDINGS_PER_FILE} are listed."
    return "The project does not allow this pattern in this file."
