"""Tells a small bug fix from other commits, by its subject, its files and its lines."""

import re
from collections.abc import Iterator, Sequence

from deepreview.code.file_kinds import is_test
from deepreview.model.change import FileChange
from deepreview.text.strings import squeeze

MAX_FILES = 2
MAX_EDITS = 4
MAX_CHANGED_LINES = 20

_FIX = r"\b(fix(e[sd]|ing)?|bug(fix)?|hotfix|regression|crash(es)?)\b"
_UPKEEP = (
    r"^(revert|fixup!|squash!)|^(chore|build|style|refactor|perf|feat|test|docs?)\b"
    r"|\b(typos?|spelling|grammar|wording|docs?|documentation|docstrings?|jsdoc|comments?|readme|changelog"
    r"|\w*lint(er|ing|s)?|flake8|ruff|clippy|pep ?8|style|formatting|indentation|whitespace|warnings?|deprecat\w+"
    r"|mypy|pyright|typings?|type[ -]?(hint|annotation|check)\w*|annotations?"
    r"|tests?|testing|ci|build|merge|rebase|review|coverage|deps)\b"
)
_SOURCE = (
    r"\.(pyx?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|groovy|clj|rb|php|c|cc|cpp|cxx|h|hpp|mm?|cs|fs|swift|dart"
    r"|exs?|erl|hs|ml|lua|p[lm]|[rR]|jl|zig|nim|sol|sql|tf|sh|bash|ps1)$"
)
_NOT_PRODUCT = r"(?i)(^|/)(docs?|examples?|bench(es|marks?)?|dist|\.github)/|\.d\.ts$|(^|/)setup\.py$"
_COMMENT = r"\s*($|#(\s|$)|//|/\*|\*(\s|/|$)|--\s)"
# Lines that tell the fix's story or are its test. Removing them would give the bug away.
_GIVEAWAY = rf"(?i){_FIX}|\bworkaround\b|\s#\d{{2,}}\b|/(issues|pull)/\d|\b(issue|gh|cve)[ #-]*\d|#\[test\]|^\s*>>> "


def announces_fix(subject: str) -> bool:
    return bool(re.search(_FIX, subject, re.IGNORECASE)) and not re.search(_UPKEEP, subject, re.IGNORECASE)


def is_source(path: str) -> bool:
    return bool(re.search(_SOURCE, path)) and not is_test(path) and not re.search(_NOT_PRODUCT, path)


def is_small_and_discreet(files: Sequence[FileChange]) -> bool:
    """Whether the edits change a little code in existing files, and do not say that they mend a bug."""
    if not all(file.old and file.new and file.edits for file in files):
        return False
    lines = list(changed_lines(files))
    if len(lines) > MAX_CHANGED_LINES or sum(len(file.edits) for file in files) > MAX_EDITS:
        return False
    if any(re.search(_GIVEAWAY, line) for line in lines):
        return False
    return any(_code(file.old_lines) != _code(file.new_lines) for file in files)


def changed_lines(files: Sequence[FileChange]) -> Iterator[str]:
    for file in files:
        for edit in file.edits:
            yield from file.old_lines[edit.old_start : edit.old_end]
            yield from file.new_lines[edit.new_start : edit.new_end]


def _code(lines: Sequence[str]) -> str:
    return "".join(squeeze(line) for line in lines if not re.match(_COMMENT, line))
