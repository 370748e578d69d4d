"""Splits a task that is too large for one prompt. Nothing is ever cut off: every changed line is in some part."""

import posixpath
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from zlib import crc32

from msgspec.structs import replace

from deepreview.model.change import FileChange
from deepreview.model.task import Row, Task
from deepreview.problems import UsageError
from deepreview.prompts import material
from deepreview.prompts.prompt import Prompter
from deepreview.prompts.sections import DEFAULT_WINDOW, MAX_PROMPT_LENGTH
from deepreview.prompts.templates import wording
from deepreview.tasks.boundaries import stable_runs
from deepreview.tasks.matching import task_id
from deepreview.text.encoding import digest
from deepreview.text.notebook import is_notebook

__all__ = ["MAX_PROMPT_LENGTH", "only_contracts", "split", "split_all"]

MAX_REVIEWED_LINES = 2_000_000
_LEAST_ROOM = 600
_ROW_MARGIN = 12
_TEST_MARKS = r"^test_|_test$|[._-](test|spec)$|Tests?$"


class _Piece(NamedTuple):
    """A file, or with `rows` a stretch of one."""

    file: FileChange
    rows: tuple[Row, ...] | None
    size: int


def split(task: Task, prompter: Prompter, window: int = DEFAULT_WINDOW) -> list[Task]:
    """The task itself if it fits the window, or else its parts. A part that cannot be shown has an `obstacle`."""
    room = _room(task, prompter, window)
    blocked = {file: reason for file in task.files if (reason := material.obstacle(file))}
    pieces = [
        _Piece(file, task.excerpts.get(file.path), len(prompter.show(task, file)) + 2)
        for file in task.files
        if file not in blocked
    ]
    if not blocked and sum(piece.size for piece in pieces) <= room:
        return [task]
    if room < _LEAST_ROOM:
        return [replace(task, obstacle="Its instructions and references alone fill the reviewer's context.")]
    if task.unshown or task.rule.instructions == wording("contracts_only"):
        return [_contracts_part(task, prompter, room)]

    pieces = [small for piece in _related_order(pieces) for small in _within(piece, room, task, prompter)]
    runs = stable_runs([piece.size for piece in pieces], _piece_ranks(pieces), room)
    parts = [_part(task, pieces[run.start : run.stop]) for run in runs]
    if task.contracts and len(parts) == 1:
        parts = [replace(parts[0], contracts=task.contracts, id=task_id(task.rule, parts[0].files, task.id))]
    elif task.contracts:
        parts.append(_contracts_part(task, prompter, room))
    parts += [
        replace(_part(task, [_Piece(file, None, 0)]), obstacle=f"{file.path} {reason}.")
        for file, reason in blocked.items()
    ]
    return _with_distinct_ids(parts)


def split_all(tasks: Sequence[Task], prompter: Prompter) -> list[Task]:
    """Raises UsageError, before any work is done, for more than one run can hold."""
    files = {file for task in tasks for file in task.files}
    lines = sum(map(_line_count, files))
    if lines > MAX_REVIEWED_LINES:
        raise UsageError(
            f"The files to review have {lines:,} lines, and one run takes {MAX_REVIEWED_LINES:,} at most. "
            "Name some of them, or list data files under `exclude` in the config."
        )
    return [part for task in tasks for part in split(task, prompter, _window_for(task, prompter))]


def _line_count(file: FileChange) -> int:
    if is_notebook(file.path):
        return max(len(file.old_lines), len(file.new_lines))
    return max((blob.data.count(b"\n") for blob in (file.old, file.new) if blob), default=0)


def _window_for(task: Task, prompter: Prompter) -> int:
    """Very long instructions get a larger window, so that there is room for code beside them."""
    return min(max(DEFAULT_WINDOW, 2 * prompter.fixed_length(task)), MAX_PROMPT_LENGTH)


def only_contracts(task: Task, prompter: Prompter) -> Task:
    return _contracts_part(task, prompter, _room(task, prompter, DEFAULT_WINDOW))


def _room(task: Task, prompter: Prompter, window: int) -> int:
    """The characters for files. A sixth of the window is for what differs between runs, and must move no boundary."""
    # In a small window, a command's output can need a second sixth.
    sixths = 4 if len(prompter.command_output(task, window) or "") > window // 6 else 5
    return window * sixths // 6 - prompter.fixed_length(task)


def _within(piece: _Piece, room: int, task: Task, prompter: Prompter) -> Iterator[_Piece]:
    """A piece as it is, or as its changed lines, or as stretches of those."""
    if piece.size <= room:
        yield piece
        return
    file = piece.file
    margin = len(material.heading(file)) + 200
    width = max((room - margin) // 2 - _ROW_MARGIN, 40)
    rows = []
    for row in prompter.rows(task, file):
        rows += [row._replace(text=row.text[start : start + width]) for start in range(0, len(row.text) or 1, width)]
    sizes = [len(row.text) + _ROW_MARGIN for row in rows]
    for run in stable_runs(sizes, _row_ranks(rows), room - margin) or [range(0)]:
        yield _Piece(file, tuple(rows[run.start : run.stop]), sum(sizes[run.start : run.stop]) + margin)


def _row_ranks(rows: Sequence[Row]) -> list[int]:
    """Best is a line at the margin after a blank one, where a definition tends to start. Line numbers play no part."""
    seen: Counter[str] = Counter()
    ranks, previous = [], ""
    for row in rows:
        seen[row.text] += 1
        starts_block = not previous.strip() and row.text[:1].strip()
        ranks.append(_rank(0 if starts_block else 1, f"{row.text}\n{seen[row.text]}"))
        previous = row.text
    return ranks


def _subject(path: str) -> tuple[str, str, bool]:
    """A file's folder, the name of what it is about, and whether it is that thing's test."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    subject = re.sub(_TEST_MARKS, "", stem)
    return folder, subject, subject != stem


def _related_order(pieces: Sequence[_Piece]) -> list[_Piece]:
    """By folder, with each test after the one file of its name, wherever that lies."""
    homes = defaultdict(set)
    for folder, subject, is_test in (_subject(piece.file.path) for piece in pieces):
        if not is_test:
            homes[subject].add(folder)

    def place(piece: _Piece) -> tuple[list[str], str, bool, str]:
        folder, subject, is_test = _subject(piece.file.path)
        home = min(homes[subject]) if is_test and len(homes[subject]) == 1 else folder
        return home.split("/"), subject, is_test, piece.file.path

    return sorted(pieces, key=place)


def _piece_ranks(pieces: Sequence[_Piece]) -> list[int]:
    """Best is between folders, then between the files of a folder, then between a file and its test."""
    ranks = []
    home = about = None
    for piece in pieces:
        folder, subject, is_test = _subject(piece.file.path)
        together = subject == about and (is_test or folder == home)
        text = piece.rows[0].text if piece.rows and together else ""
        level = 2 if together else 1 if folder == home else 0
        ranks.append(_rank(level, folder if level == 0 else piece.file.path + text))
        if not together:
            home, about = folder, subject
    return ranks


def _rank(level: int, text: str) -> int:
    # A checksum alone keeps the order of similar names; multiplying scatters it.
    return level << 32 | crc32(text.encode(errors="surrogatepass")) * 0x9E3779B1 % (1 << 32)


def _part(task: Task, pieces: Sequence[_Piece]) -> Task:
    files = tuple(sorted({piece.file for piece in pieces}, key=lambda file: file.path))
    excerpts: dict[str, tuple[Row, ...]] = {}
    for piece in pieces:
        if piece.rows is not None:
            excerpts[piece.file.path] = excerpts.get(piece.file.path, ()) + piece.rows
    paths = {file.path for file in files}
    known = tuple(entry for entry in task.known if entry[0] in paths or not entry[0])
    judged = [_judged(task, file, excerpts.get(file.path)) for file in files]
    identifier = task_id(task.rule, files, digest("part", task.basis, judged, known))
    return replace(
        task, id=identifier, files=files, excerpts=excerpts, known=known, contracts=(), part_of=task.part_of or task.id
    )


def _judged(task: Task, file: FileChange, rows: Sequence[Row] | None) -> object:
    if rows is None:
        return file.fingerprint if task.rule.invalidates_on == "file_content" else file.path
    shown = [row.mark + row.text for row in rows]
    edges = [(blob.data.startswith(BOM_UTF8), blob.data.endswith(b"\n")) for blob in (file.old, file.new) if blob]
    return material.heading(file), shown, edges if rows and _stand_for_their_bytes(shown, file) else file.fingerprint


def _stand_for_their_bytes(shown: Sequence[str], file: FileChange) -> bool:
    """Rows lose a withheld key and the encoding, and show a byte that is not text like the escape for it."""
    text = "\n".join(shown)
    if "\ufffd" in text or "[key withheld]" in text:
        return False
    blobs = [blob for blob in (file.old, file.new) if blob]
    if "\\x" in text:
        return all(blob.text.encode() == blob.data.removeprefix(BOM_UTF8) for blob in blobs)
    return not any(blob.data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) for blob in blobs)


def _contracts_part(task: Task, prompter: Prompter, room: int) -> Task:
    """Contracts concern the whole change, so this shows the changed lines of all files that fit, and names the rest."""
    shown: dict[FileChange, tuple[Row, ...]] = {}
    for file in sorted(task.files, key=lambda file: sum(len(blob.data) for blob in (file.old, file.new) if blob)):
        rows = tuple(prompter.rows(task, file))
        size = len(material.excerpt(file, rows)) + 2
        if size <= room * 9 // 10 and not material.obstacle(file):
            shown[file], room = rows, room - size
    rule = replace(task.rule, instructions=wording("contracts_only"))
    files = tuple(file for file in task.files if file in shown)
    return replace(
        task,
        id=task_id(rule, (), digest("contracts", task.id, [file.path for file in files])),
        rule=rule,
        files=files,
        excerpts={file.path: rows for file, rows in shown.items()},
        unshown=(*task.unshown, *(file.path for file in task.files if file not in shown)),
        known=(),
        guidelines=(),
    )


def _with_distinct_ids(parts: list[Task]) -> list[Task]:
    """Two stretches of a repetitive file can read the same."""
    seen: Counter[str] = Counter()
    distinct = []
    for part in parts:
        seen[part.id] += 1
        repeat = seen[part.id] > 1
        distinct.append(
            replace(part, id=task_id(part.rule, part.files, f"{part.id}{seen[part.id]}")) if repeat else part
        )
    return distinct
