"""Saved reports: `.deep-review/reports/YYYY-MM-DD[-N]-review.md`, each with its JSON beside it."""

import json
import os
import re
from collections.abc import Iterator
from datetime import date
from itertools import count
from pathlib import Path
from typing import TypeVar

import msgspec

from deepreview.model.results import Finding, Result
from deepreview.system.disk import generated_folder, write_atomically
from deepreview.text.encoding import to_json

FOLDER = ".deep-review/reports"
# `check` runs on every commit, so it keeps only its latest findings, for `dismiss` to look up.
LAST_CHECK = "last-check.json"
_NAME = re.compile(r"(\d{4}-\d\d-\d\d)(?:-(\d+))?-review\.(?:md|json)")
_MAX_REPORT_BYTES = 50_000_000

T = TypeVar("T")


class _Findings(msgspec.Struct):
    findings: list[Finding]


def save_report(root: Path, result: Result, markdown: str) -> Result:
    """Saves under a name that no other run has, and returns the result with that name in it."""
    folder, today = generated_folder(root, FOLDER), date.today().isoformat()
    taken = [number for day, number, _ in _listed(root) if day == today]
    for number in count(max(taken, default=0) + 1):
        stem = f"{today}-review" if number == 1 else f"{today}-{number}-review"
        try:
            (folder / f"{stem}.md").touch(exist_ok=False)
            break
        except FileExistsError:
            continue
    saved = msgspec.structs.replace(result, report=f"{FOLDER}/{stem}.md")
    try:
        write_atomically(folder / f"{stem}.md", markdown)
        write_atomically(folder / f"{stem}.json", to_json(saved, indent=1))
    except OSError:
        (folder / f"{stem}.md").unlink()
        raise
    return saved


def save_last_check(root: Path, result: Result) -> None:
    write_atomically(generated_folder(root, FOLDER) / LAST_CHECK, to_json(result, indent=1))


def report_names(root: Path) -> list[str]:
    """The names of the Markdown reports, newest first."""
    return [name for _, _, name in sorted(_listed(root), reverse=True) if name.endswith(".md")]


def findings_in(root: Path, name: str) -> list[Finding]:
    """The findings of one report, or none if it has no JSON that can be read."""
    saved = _read(root, name, _Findings)
    return saved.findings if saved else []


def result_in(root: Path, name: str) -> Result | None:
    return _read(root, name, Result)


def _read(root: Path, name: str, kind: type[T]) -> T | None:
    path = (root / FOLDER / name).with_suffix(".json")
    try:
        if path.resolve() != path or not path.is_file() or path.stat().st_size > _MAX_REPORT_BYTES:
            return None
        return msgspec.convert(json.loads(path.read_bytes()), kind)
    except (OSError, ValueError, RecursionError):
        return None


def _listed(root: Path) -> Iterator[tuple[str, int, str]]:
    for name in os.listdir(root / FOLDER) if (root / FOLDER).is_dir() else []:
        if parts := _NAME.fullmatch(name):
            yield parts[1], int(parts[2] or 1), name
