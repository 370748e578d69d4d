"""Finds an earlier finding's code, and the work that it was about, in today's code."""

from collections import Counter
from collections.abc import Sequence
from heapq import nsmallest

from msgspec.structs import replace

from deepreview.findings.history import History
from deepreview.findings.today import Today, View, digest_of, mark_of, sides_of
from deepreview.model.answers import Claim
from deepreview.model.change import FileChange
from deepreview.model.events import FileSides, Sighting

_MARKS = 16
_MAX_ABOUT = 50
_MAX_BASES = 8


def locate(history: History, view: View, today: Today) -> Claim:
    """The claim as it stands now. Where its quote is gone, `grounded` is False and the lines are what replaced it."""
    sighting = history.sighting
    claim = _with_lines_followed(sighting, view, today)
    found = look_up(claim, view)
    if found.grounded or not claim.path:
        return found
    if claim.grounded and not claim.removed and (moved := _moved(history, view, today)):
        return moved
    file_is_gone = claim.path in [sides.path for sides in sighting.about[:1]] and not view.locator.file(claim.path)
    if file_is_gone and (successor := moved_work(sighting, view)):
        return replace(found, path=successor.path, line=None)
    return replace(found, line=claim.line, end_line=claim.end_line) if claim.grounded and not claim.removed else found


def look_up(claim: Claim, view: View) -> Claim:
    """The claim, grounded in its own file under the name that this has now."""
    file = view.changed(claim.path)
    return view.locator.ground(replace(claim, path=file.path) if file else claim, ())


def _with_lines_followed(sighting: Sighting, view: View, today: Today) -> Claim:
    """Moves the claim's lines through the edits since, so that it is not taken for a copy of its code."""
    claim, file = sighting.claim, view.changed(sighting.claim.path)
    then = next((sides.new for sides in sighting.about if sides.path == claim.path), None)
    if not (file and then and claim.line) or claim.removed or then == digest_of(file.new) or view is not today.run:
        return claim
    edit = today.edit_from(then, file.path)
    if edit is None:
        return claim
    first, last = _new_lines(edit, claim.line)[0], _new_lines(edit, claim.end_line or claim.line)[1]
    return replace(claim, line=first, end_line=max(first, last))


def _new_lines(file: FileChange, old_line: int) -> tuple[int, int]:
    shift = 0
    for edit in file.edits:
        if old_line <= edit.old_start:
            break
        if old_line <= edit.old_end and edit.old_end - edit.old_start != edit.new_end - edit.new_start:
            return edit.new_start + 1, edit.new_end
        shift = edit.new_end - edit.old_end
    return old_line + shift, old_line + shift


def _moved(history: History, view: View, today: Today) -> Claim | None:
    """The quote in lines that another file has gained since. A copy that was there all along is not this code."""
    anywhere, state = replace(history.sighting.claim, path=None), history.sightings[-1].state
    for path in today.edited_since(state):
        file = view.change.by_path.get(path)
        if file is None or not (found := view.locator.ground(anywhere, [file])).grounded:
            continue
        edit = today.edit_since(state, path)
        for line in sorted(edit.added_lines if edit else ()) if found.line not in file.added_lines else ():
            if (near := view.locator.ground(replace(anywhere, line=line), [file])).line == line:
                return near
        if edit and not edit.added_lines.isdisjoint(_lines(found)):
            return found
    return None


def _lines(claim: Claim) -> range:
    return range(claim.line or 0, (claim.end_line or claim.line or -1) + 1)


def is_in_changed_lines(claim: Claim, view: View) -> bool:
    file = view.changed(claim.path)
    return bool(file and claim.grounded and (claim.removed or not file.added_lines.isdisjoint(_lines(claim))))


def has_same_code(sighting: Sighting, view: View) -> bool:
    """Whether the change holds the very edit that the finding is about, wherever git has put it."""
    file = view.changed(sighting.about[0].path) if sighting.about else None
    if file is None:
        return False
    if (digest_of(file.old), digest_of(file.new)) == (sighting.about[0].old, sighting.about[0].new):
        return True
    return bool(sighting.marks) and 2 * len(view.marks(file).keys() & sighting.marks) > len(sighting.marks)


def moved_work(sighting: Sighting, view: View) -> FileChange | None:
    """The changed file that has taken over the lines around the finding."""
    if not sighting.about:
        return None
    first = sighting.about[0]
    if first.new and (whole := view.files_by_mark.get(first.new)):
        return whole[0]
    shared = Counter(file for mark in sighting.marks for file in view.files_by_mark.get(mark, ()))
    for file, number in shared.most_common(1):
        if 3 * number >= len(sighting.marks):
            return file
    return None


def work_remains(sighting: Sighting, claim: Claim, view: View) -> bool:
    """False once the work is reverted or merged. `claim` is the finding as located in this view."""
    if not sighting.about or is_in_changed_lines(claim, view):
        return True
    if sighting.about_more and view.change.files:
        return True
    for position, sides in enumerate(sighting.about):
        file = view.changed(sides.path)
        if file and not _is_merged(sides, sighting if position == 0 else None, file):
            return True
        if file is None and _is_now_ignored(sides.path, view):
            return True
    return view.changed(sighting.about[0].path) is None and moved_work(sighting, view) is not None


def _is_merged(then: FileSides, sighting: Sighting | None, file: FileChange) -> bool:
    """`sighting` is given for its first file, of which it knows more than the digests."""
    at_base = digest_of(file.old)
    if at_base == then.old:
        return False
    if at_base == then.new:
        return True
    # An edit can break lines that are in its base, as by taking away their guard.
    if sighting is None or at_base in sighting.other_bases:
        return False
    added = {mark for mark in sighting.marks if mark.startswith("+")}
    return 2 * len(added & {mark_of("+", line) for line in file.old_lines}) > len(added) > 0


def with_base_of(view: View, sighting: Sighting) -> Sighting | None:
    """The sighting, as reported against this view's base too. None if it knows that base already."""
    file = view.changed(sighting.about[0].path) if sighting.about else None
    if file is None or digest_of(file.old) in (sighting.about[0].old, *sighting.other_bases):
        return None
    return replace(sighting, other_bases=(digest_of(file.old), *sighting.other_bases)[:_MAX_BASES])


def _is_now_ignored(path: str, view: View) -> bool:
    tree = view.change.tree
    return path not in tree and tree.blob(path) is not None


def describe_work(sighting: Sighting, claim: Claim, files: Sequence[FileChange], today: Today) -> Sighting:
    """Fills in what the finding is about. `claim` is the finding as located, and `files` are those of its task."""

    def on_branch(file: FileChange) -> FileChange:
        wider = today.branch.changed(file.path)
        return wider if wider and wider.new == file.new and not today.run.change.commits else file

    own = today.run.changed(claim.path)
    others = [file for file in files if file is not own]
    # A finding in lines that the change did not touch may be caused by any of its files.
    stands_alone = own and (not claim.grounded or is_in_changed_lines(claim, today.run))
    about = [own] if own and stands_alone else [*([own] if own else []), *others]
    if not about:
        return replace(sighting, about=(), marks=())
    first = on_branch(about[0])
    view = today.branch if today.branch.changed(first.path) is first else today.run
    places, line = view.marks(first), (claim.line if own else None) or 0
    last_base = [sides.old for sides in sighting.about[:1]]
    bases = dict.fromkeys([digest_of(about[0].old), *last_base, *sighting.other_bases])
    return replace(
        sighting,
        other_bases=tuple(base for base in bases if base != digest_of(first.old))[:_MAX_BASES],
        about=tuple(sides_of(on_branch(file)) for file in about[:_MAX_ABOUT]),
        about_more=len(about) > _MAX_ABOUT or (sighting.about_more and not stands_alone),
        marks=tuple(nsmallest(_MARKS, places, key=lambda mark: abs(places[mark] - line))),
    )
