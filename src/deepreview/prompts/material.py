"""How a file is shown to a reviewer."""

from collections.abc import Iterator, Sequence
from operator import add

from deepreview.model.change import FileChange
from deepreview.model.task import Row
from deepreview.system.blob import MAX_FILE_BYTES, MAX_FILE_LINES, Blob
from deepreview.text.diff import Edit, hunks
from deepreview.text.strings import code_span, fenced

_LARGEST_SHOWN_WHOLE = 40_000
_DIFF_CONTEXT = 3
_EXCERPT_CONTEXT = 40
_MARGINS = [f"{number:>4} | " for number in range(1, 1001)]


def obstacle(file: FileChange) -> str | None:
    """Why a text file's change cannot be shown."""
    if file.new and not file.secret:
        if file.new.kind == "oversized":
            return f"is over {MAX_FILE_BYTES // 10**6} MB or {MAX_FILE_LINES:,} lines, the most that can be reviewed"
        if file.new.kind == "unreadable":
            return "cannot be read"
    return None


def can_be_abridged(file: FileChange) -> bool:
    """Whether most of a file is beside the point of its edit: it is large, or it was only renamed."""
    if not (file.old and file.new):
        return False
    return file.new.size > _LARGEST_SHOWN_WHOLE or (file.renamed_from is not None and not file.edits)


def whole(file: FileChange) -> str:
    """The diff, and the numbered contents."""
    parts = [heading(file)]
    if file.old_lines and file.old != file.new and file.edits:
        parts += ["Diff:", fenced("\n".join(_diff(file)), "diff")]
    if file.new_lines:
        parts += ["Contents:", fenced(numbered(file.new_lines))]
    return "\n\n".join(parts)


def excerpt(file: FileChange, rows: Sequence[Row]) -> str:
    if not rows:
        return heading(file)
    lead = "Shown in part. Added lines are marked +; removed lines are marked - and have no number."
    return "\n\n".join([heading(file), lead, fenced("\n".join(_excerpt_lines(rows)))])


def numbered(lines: Sequence[str]) -> str:
    margins = _MARGINS + [f"{n} | " for n in range(1001, len(lines) + 1)] if len(lines) > 1000 else _MARGINS
    return "\n".join(map(add, margins, lines))


def heading(file: FileChange) -> str:
    return f"### {code_span(file.path)} ({'; '.join(_facts(file))})"


def _facts(file: FileChange) -> Iterator[str]:
    old, new = file.old, file.new
    if file.renamed_from:
        yield f"renamed from {code_span(file.renamed_from)}"
    yield "new" if old is None else "deleted" if new is None else "unchanged" if old.digest == new.digest else "edited"
    if file.secret:
        yield "its content is withheld, as it holds secrets"
        return
    if now := _nature(new):
        yield f"it is {now}"
    if old != new and (before := _nature(old)):
        yield f"it was {before}"
    if old and new and old.kind == new.kind == "text":
        if old.executable != new.executable:
            yield "now executable" if new.executable else "no longer executable"
        if (b"\r" in old.data) != (b"\r" in new.data):
            yield "its line endings differ from the stored version's"
        elif old.digest != new.digest and not file.edits:
            yield "only line endings, a byte-order mark, a withheld key or bytes that are not UTF-8 differ"


def _nature(blob: Blob | None) -> str | None:
    if blob is None or (blob.kind == "text" and blob.size):
        return None
    if blob.kind == "symlink":
        return f"a symlink to {code_span(blob.text)}"
    if blob.kind == "text":
        return "empty"
    return f"{'binary' if blob.kind == 'binary' else 'too large or unreadable'}, {blob.size:,} bytes, not shown"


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


def changed_rows(file: FileChange, *, everything: bool) -> list[Row]:
    """Every changed line with the code around it; with `everything`, every line."""
    if not file.edits:
        return [Row(number, " ", line) for number, line in enumerate(file.new_lines, 1)] if everything else []
    context = len(file.new_lines) if everything else _EXCERPT_CONTEXT
    return [row for hunk in hunks(file.edits, context) for row in _rows(file, hunk, context)]


def _rows(file: FileChange, hunk: Sequence[Edit], context: int) -> list[Row]:
    old, new = file.old_lines, file.new_lines
    rows, position = [], max(hunk[0].new_start - context, 0)
    for edit in hunk:
        rows += [Row(n + 1, " ", new[n]) for n in range(position, edit.new_start)]
        rows += [Row(n + 1, "-", old[n]) for n in range(edit.old_start, edit.old_end)]
        rows += [Row(n + 1, "+", new[n]) for n in range(edit.new_start, edit.new_end)]
        position = edit.new_end
    return rows + [Row(n + 1, " ", new[n]) for n in range(position, min(position + context, len(new)))]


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
