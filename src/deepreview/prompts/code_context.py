"""The parts of `general`'s prompt that need syntax: the code around each edit, and related code."""

import threading
from collections.abc import Mapping, Sequence

from deepreview.code.grammars import grammar_of
from deepreview.code.outline import OutlineRequest, read_outlines
from deepreview.code.pruning import pruned
from deepreview.model.change import Change, FileChange
from deepreview.model.task import Row, Task
from deepreview.prompts.related.names import Versions, called_names, edited_names, words_to_follow
from deepreview.prompts.related.section import related_section
from deepreview.prompts.related.snippets import Related, Shown, find_related
from deepreview.prompts.surroundings import rows_around_edits

# Related code may take as many characters as the changed lines have, but no fewer and no more than these.
LEAST_RELATED, MOST_RELATED = 6_000, 16_000


class CodeContext:
    """Parses and searches once, however many reviewers are shown the result and from whichever thread."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._lock = threading.RLock()
        self._versions: dict[FileChange, Versions] = {}
        self._rows: dict[FileChange, list[Row]] = {}
        self._related: dict[object, Related] = {}

    def rows(self, file: FileChange, *, among: Sequence[FileChange]) -> list[Row]:
        """`among` are the files that will be asked for next, and are parsed in the same batch."""
        with self._lock:
            if file not in self._rows:
                if file.old and file.new and file not in self._versions:
                    self._parse([file, *among])
                versions = self._versions.get(file)
                self._rows[file] = rows_around_edits(file, versions.new if versions else None)
            return self._rows[file]

    def related(self, task: Task, rows: Mapping[str, Sequence[Row]], room: int) -> str:
        """`rows` are what the prompt shows of each file that it does not show whole."""
        shown: dict[str, Sequence[int] | frozenset[int]] = {}
        for file in task.files:
            shown[file.path] = range(1, len(file.new_lines) + 1)
            if file.path in rows:
                shown[file.path] = frozenset(row.number for row in rows[file.path] if row.mark != "-")
        key = (task.files, tuple(shown.values()))
        with self._lock:
            if key not in self._related:
                self._related[key] = self._find_related(task, shown)
        changed = sum(len(line) for file in task.files for side in _changed_lines(file) for line in side)
        return related_section(self._related[key], shown, min(room, max(LEAST_RELATED, min(changed, MOST_RELATED))))

    def _find_related(self, task: Task, shown: Shown) -> Related:
        assert task.left_out
        self._parse(task.files)
        edited, called = [], []
        for file in task.files:
            edited += edited_names(file, self._versions[file])
            called += called_names(file, self._versions[file])
        return find_related(self._change, edited, called, shown, task.left_out)

    def _parse(self, files: Sequence[FileChange]) -> None:
        unread = [file for file in dict.fromkeys(files) if file not in self._versions]
        outlines = read_outlines([request for file in unread for request in _requests(file)])
        self._versions.update(zip(unread, map(Versions, outlines[::2], outlines[1::2]), strict=True))


def _requests(file: FileChange) -> tuple[OutlineRequest, OutlineRequest]:
    """For the old version and the new one."""
    if not grammar_of(file.path) or not (file.edits or file.renamed_from):
        return OutlineRequest(file.path, ""), OutlineRequest(file.path, "")
    old, new = "\n".join(file.old_lines), "\n".join(file.new_lines)
    # Of a file that was moved, every definition has a new home.
    if not file.renamed_from:
        old = pruned(old, (), [line for edit in file.edits for line in range(edit.old_start, edit.old_end + 2)])
    new = pruned(new, (), [line for edit in file.edits for line in range(edit.new_start, edit.new_end + 2)])
    removed, added = _changed_lines(file)
    before = OutlineRequest(file.renamed_from or file.path, old, words_to_follow(removed))
    return before, OutlineRequest(file.path, new, words_to_follow(added))


def _changed_lines(file: FileChange) -> tuple[list[str], list[str]]:
    """Those removed, and those added."""
    removed, added = [], []
    for edit in file.edits:
        removed += file.old_lines[edit.old_start : edit.old_end]
        added += file.new_lines[edit.new_start : edit.new_end]
    return removed, added
