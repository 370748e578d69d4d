"""How a file is shown to a reviewer."""

from bisect import bisect_right
from collections.abc import Container, Iterator, Sequence
from operator import add, attrgetter
from typing import NamedTuple

from deepreview.model.change import Change, FileChange
from deepreview.model.task import Row
from deepreview.prompts.templates import wording
from deepreview.system.blob import MAX_FILE_BYTES, MAX_FILE_LINES, Blob
from deepreview.text.diff import Edit, hunks
from deepreview.text.notebook import is_notebook
from deepreview.text.strings import code_span, fenced

_DIFF_CONTEXT = 3
_EXCERPT_CONTEXT = 40
_LONG_HUNK = 60
_LONGEST_UNCHANGED_LINE = 1_000
_MARGINS = [f"{number:>4} | " for number in range(1, 1001)]


class _Placed(NamedTuple):
    """A row, with the number of lines that come before it in each version."""

    row: Row
    old: int
    new: int


def obstacle(file: FileChange) -> str | None:
    """Why a text file's change cannot be shown."""
    if file.new and not file.secret:
        if file.new.kind == "oversized":
            return f"is over {MAX_FILE_BYTES // 10**6} MB or {MAX_FILE_LINES:,} lines, the most that can be reviewed"
        if file.new.kind == "unreadable":
            return "cannot be read"
    return None


def is_on_disk(change: Change) -> bool:
    """Whether the work tree holds the version under review. `pending` reads the index only when the two are alike."""
    return change.tree.is_working_tree or (change.scope.name == "pending" and change.scope.state == "staged")


def text_length(file: FileChange) -> int:
    """About how long its contents are when shown, told without reading them unless it is a notebook."""
    if is_notebook(file.path):
        return sum(map(len, file.new_lines))
    return file.new.size if file.new and file.new.kind == "text" else 0


def whole(file: FileChange) -> str:
    """The diff, and the numbered contents."""
    parts = [heading(file)]
    if file.old_lines and file.old != file.new and file.edits:
        parts += [wording("diff"), fenced("\n".join(_diff(file)), "diff")]
    if file.new_lines:
        parts += [wording("contents"), fenced(numbered(file.new_lines))]
    return "\n\n".join(parts)


def excerpt(file: FileChange, rows: Sequence[Row]) -> str:
    """Some of the file's lines, numbered."""
    return "\n\n".join([heading(file), wording("excerpt"), marked(rows)]) if rows else heading(file)


def as_diff(file: FileChange, rows: Sequence[Row]) -> str:
    """Some of the file's lines as a unified diff, which is shorter than numbering each."""
    if not rows:
        return heading(file)
    lines = []
    for stretch in _stretches(file, rows):
        (_, old_start, new_start), marks = stretch[0], [row.mark for row, _, _ in stretch]
        before = _range(old_start, old_start + len(marks) - marks.count("+"))
        lines.append(f"@@ -{before} +{_range(new_start, new_start + len(marks) - marks.count('-'))} @@")
        lines += [row.mark + row.text for row, _, _ in stretch]
    return "\n\n".join([heading(file), fenced("\n".join(lines), "diff")])


def marked(rows: Sequence[Row]) -> str:
    """Rows as a code block, with their numbers and marks, and with each gap shown."""
    return fenced("\n".join(_excerpt_lines(rows)))


def numbered(lines: Sequence[str]) -> str:
    margins = _MARGINS + [f"{n} | " for n in range(1001, len(lines) + 1)] if len(lines) > 1000 else _MARGINS
    return "\n".join(map(add, margins, lines))


def heading(file: FileChange) -> str:
    return f"### {code_span(file.path)} ({'; '.join(_facts(file))})"


def _facts(file: FileChange) -> Iterator[str]:
    old, new = file.old, file.new
    if file.renamed_from:
        yield wording("file_renamed", path=code_span(file.renamed_from))
    if old and new:
        yield wording("file_unchanged" if old.digest == new.digest else "file_edited")
    else:
        yield wording("file_deleted" if old else "file_new")
    if file.secret:
        yield wording("file_secret")
        return
    if is_notebook(file.path):
        yield wording("file_notebook")
    if now := _nature(new):
        yield wording("file_is", nature=now)
    if old != new and (before := _nature(old)):
        yield wording("file_was", nature=before)
    if old and new and old.kind == new.kind == "text":
        yield from _unseen_differences(file, old, new)


def _unseen_differences(file: FileChange, old: Blob, new: Blob) -> Iterator[str]:
    if old.executable != new.executable:
        yield wording("file_executable" if new.executable else "file_not_executable")
    if (b"\r" in old.data) != (b"\r" in new.data):
        yield wording("file_line_endings")
    elif old.digest != new.digest and file.old_lines == file.new_lines:
        yield wording("file_same_cells" if is_notebook(file.path) else "file_same_lines")


def _nature(blob: Blob | None) -> str | None:
    if blob is None or (blob.kind == "text" and blob.size):
        return None
    if blob.kind == "symlink":
        return wording("file_symlink", target=code_span(blob.text))
    if blob.kind == "text":
        return wording("file_empty")
    return wording("file_binary" if blob.kind == "binary" else "file_unreadable", size=blob.size)


def _diff(file: FileChange) -> list[str]:
    old, new, lines = file.old_lines, file.new_lines, []
    for hunk in hunks(file.edits, _DIFF_CONTEXT):
        first, last = hunk[0], hunk[-1]
        lead, trail = min(_DIFF_CONTEXT, first.new_start), min(_DIFF_CONTEXT, len(new) - last.new_end)
        before = _range(first.old_start - lead, last.old_end + trail)
        lines.append(f"@@ -{before} +{_range(first.new_start - lead, last.new_end + trail)} @@")
        position = first.new_start - lead
        for edit in hunk:
            lines += map(" ".__add__, new[position : edit.new_start])
            lines += map("-".__add__, old[edit.old_start : edit.old_end])
            lines += map("+".__add__, new[edit.new_start : edit.new_end])
            position = edit.new_end
        lines += map(" ".__add__, new[position : position + trail])
    return lines


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _stretches(file: FileChange, rows: Sequence[Row]) -> list[list[_Placed]]:
    """Rows that follow each other. A long run is cut at a blank line, so that no line is far from a line number."""
    stretches: list[list[_Placed]] = []
    next_old = next_new = -1
    for row in rows:
        placed = _placed(file.edits, row)
        follows = (placed.old, placed.new) == (next_old, next_new)
        if not follows or (len(stretches[-1]) >= _LONG_HUNK and not stretches[-1][-1].row.text.strip()):
            stretches.append([])
        stretches[-1].append(placed)
        next_old, next_new = placed.old + (row.mark != "+"), placed.new + (row.mark != "-")
    return stretches


def _placed(edits: Sequence[Edit], row: Row) -> _Placed:
    index = row.number - 1
    if row.mark == "-":
        return _Placed(row, index, edits[bisect_right(edits, index, key=attrgetter("old_end"))].new_start)
    started = bisect_right(edits, index, key=attrgetter("new_start"))
    last = edits[started - 1] if started else Edit(0, 0, 0, 0)
    return _Placed(row, last.old_end + max(index - last.new_end, 0), index)


def changed_rows(file: FileChange, *, everything: bool) -> list[Row]:
    """Every changed line with the code around it; with `everything`, every line."""
    if everything:
        return rows_with(file, range(1, len(file.new_lines) + 1))
    around: set[int] = set()
    for hunk in hunks(file.edits, _EXCERPT_CONTEXT):
        around.update(range(hunk[0].new_start + 1 - _EXCERPT_CONTEXT, hunk[-1].new_end + 1 + _EXCERPT_CONTEXT))
    return rows_with(file, around)


def rows_with(file: FileChange, wanted: Container[int]) -> list[Row]:
    """Every changed line, and the unchanged ones whose numbers are wanted."""
    old, new = file.old_lines, file.new_lines
    rows, position = [], 0
    for edit in [*file.edits, Edit(0, 0, len(new), len(new))]:
        rows += [Row(n + 1, " ", new[n]) for n in range(position, edit.new_start) if n + 1 in wanted]
        rows += [Row(n + 1, "-", old[n]) for n in range(edit.old_start, edit.old_end)]
        rows += [Row(n + 1, "+", new[n]) for n in range(edit.new_start, edit.new_end)]
        position = edit.new_end
    return rows


def clipped(row: Row, longest: int = _LONGEST_UNCHANGED_LINE) -> Row:
    """An unchanged line is only context, so of a very long one the start will do."""
    return row._replace(text=row.text[:longest] + "…") if row.mark == " " and len(row.text) > longest else row


def _excerpt_lines(rows: Sequence[Row]) -> Iterator[str]:
    last = None
    for row in rows:
        if row.mark == "-":
            yield f"{'':>4} |-{row.text}"
            continue
        if last is not None and row.number > last + 1:
            yield "   …"
        yield f"{row.number:>4} |{row.mark}{row.text}"
        last = row.number
