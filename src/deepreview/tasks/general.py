"""The built-in rules, `general` and `entropy`, as tasks."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from msgspec.structs import replace

from deepreview.change.left_out import LeftOut
from deepreview.model.change import Change, FileChange
from deepreview.model.results import Finding
from deepreview.model.rules import ENTROPY, GENERAL, Contract, Guideline, Rule, Section
from deepreview.model.task import Task
from deepreview.prompts.templates import wording
from deepreview.tasks.matching import task_id, tasks_for
from deepreview.text.encoding import digest
from deepreview.text.strings import one_line

_MAX_KNOWN_FINDINGS = 100
_MAX_INDEXED_FILES = 300
_MAX_INDEX_LENGTH = 30_000
_DEFINITION = r"^\s{0,4}(?:(?:export|default|pub|public|static|async)\s+){0,3}(?:def|class|function|func|fn|struct)\b"


def general_task(
    change: Change,
    files: Sequence[FileChange],
    sections: Sequence[Section],
    contracts: Sequence[Contract],
    known: Sequence[Finding],
    focus: str,
    guidelines: Sequence[Guideline] = (),
) -> Task:
    """Its basis is its policy, its focus and whether files are shown whole. Its id adds the whole change."""
    rule = Rule(
        name=GENERAL,
        description=wording("general_description"),
        instructions=wording("general"),
        sections=tuple(sections),
        all_changed_filenames=True,
    )
    [task] = tasks_for(rule, files, focus)
    titles = tuple(sorted({(finding.path or "", finding.title) for finding in known})[:_MAX_KNOWN_FINDINGS])
    basis = digest(task.basis, change.named, guidelines)
    key = digest(task.id, basis, contracts, titles, [file.path for file in change.files])
    return replace(
        task,
        id=task_id(rule, task.files, key),
        basis=basis,
        abridged=not change.named,
        contracts=tuple(contracts),
        guidelines=tuple(guidelines),
        known=titles,
    )


def entropy_task(change: Change, files: Sequence[FileChange], left_out: LeftOut, focus: str) -> Task:
    index = _definitions_nearby(change, files, left_out)
    section = Section(wording("definitions_title"), index, wording("definitions_lead"))
    rule = Rule(
        name=ENTROPY,
        description=wording("entropy_description"),
        instructions=wording("entropy"),
        sections=(section,) if index else (),
    )
    return tasks_for(rule, files, focus)[0]


def _definitions_nearby(change: Change, files: Sequence[FileChange], left_out: LeftOut) -> str:
    """A short index, so that a reviewer with no search tool still has something to compare with."""
    endings = tuple({posixpath.splitext(file.path)[1] for file in files} - {""})
    folders = {folder for file in files for folder in PurePosixPath(file.path).parents}
    candidates = [
        p for p in change.tree.paths if p.endswith(endings) and p not in change.by_path and not left_out.by_name(p)
    ]
    candidates.sort(key=lambda path: -len(folders.intersection(PurePosixPath(path).parents)))
    index = ""
    for path in candidates[:_MAX_INDEXED_FILES]:
        file = change.look_up(path)
        if file is None or left_out.reason(file):
            continue
        lines = [f"  {one_line(line, 160)}\n" for line in file.new_lines if re.match(_DEFINITION, line)]
        entry = f"{path}\n{''.join(lines)}"
        if lines and len(index) + len(entry) <= _MAX_INDEX_LENGTH:
            index += entry
    return index
