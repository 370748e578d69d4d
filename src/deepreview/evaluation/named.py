"""Cases that name commits: one JSON object a line, each with the change that shipped a bug and its later fix."""

import re
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from deepreview.evaluation import fixes
from deepreview.evaluation.cases import Case, Fault
from deepreview.evaluation.folder import FaultEntry
from deepreview.model.change import FileChange, lines_of
from deepreview.problems import UsageError
from deepreview.system.git import Repository
from deepreview.system.git_call import GitCall
from deepreview.system.tree import Tree
from deepreview.text.diff import Edit, find_edits
from deepreview.text.strings import decode, one_line

MAX_FILE_BYTES = 5_000_000

_Word = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]+$")]


class NamedCase(Struct, frozen=True, kw_only=True):
    """Other keys are allowed, for the notes of whoever keeps the file. With no bug, fix or faults it is a control."""

    name: _Word
    change: _Word
    repository: _Word | None = None
    fix: _Word | None = None
    bug: str | None = None
    faults: tuple[FaultEntry, ...] = ()


def read_named_cases(file: Path, clones: Path | None, own: Repository | None) -> list[Case]:
    """`clones` is the folder from which each `repository` is a path. A single bad case stops them all."""
    with file.open("rb") as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise UsageError(f"{file} is over {MAX_FILE_BYTES // 10**6} MB.")
    cases: dict[str, Case] = {}
    for number, text in enumerate(decode(content).split("\n"), 1):
        if not text.strip():
            continue
        try:
            written = _parse(text)
            if written.name in cases:
                raise UsageError(f"An earlier case is also named '{written.name}'.")
            cases[written.name] = _case(written, _repository(written.repository, clones or file.parent, own))
        except UsageError as error:
            raise UsageError(f"{file}:{number}: {error}") from None
    if not cases:
        raise UsageError(f"{file} holds no case.")
    return list(cases.values())


def _parse(text: str) -> NamedCase:
    try:
        return msgspec.json.decode(text, type=NamedCase)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{error}. Each line is one JSON object, in UTF-8, with 'name' and 'change'.") from None


def _repository(name: str | None, clones: Path, own: Repository | None) -> Repository:
    if name is None:
        if own is None:
            raise UsageError("The case names no 'repository', and this folder is not in one.")
        return own
    folder = clones / name
    # Asked so that a bare clone answers too.
    found = folder.is_dir() and GitCall(folder, "rev-parse", "--absolute-git-dir").answer()
    if not found:
        address = f"https://github.com/{name}" if re.fullmatch(r"\w[\w-]*/[\w.-]+", name) else "URL"
        raise UsageError(
            f"There is no repository at {folder}. Run `git clone {address} {folder}`, "
            "or name the folder that holds your clones with --repositories."
        )
    return Repository(folder.resolve(), Path(found), Path(found), shallow=False, location={})


def _case(written: NamedCase, repository: Repository) -> Case:
    before, after = _before_and_after(repository, written.change)
    files = _differences(before, after)
    if not files:
        raise UsageError("The change is empty.")
    faults = [_given_fault(entry, after) for entry in written.faults]
    if written.fix and not faults:
        faults = _mended_lines(_differences(*_before_and_after(repository, written.fix)), after)
        if not faults:
            raise UsageError("The fix edits no source file that the change had. Give the faulty lines under 'faults'.")
    if written.bug and not faults:
        raise UsageError("A bug needs its 'fix', or its lines under 'faults'.")
    return Case(
        name=written.name,
        description=written.bug or "",
        files=files,
        load_project=partial(Tree, before.root, before.entries, repository),
        faults=tuple(dict.fromkeys(faults)),
    )


def _before_and_after(repository: Repository, revision: str) -> tuple[Tree, Tree]:
    commit = repository.commit_of(revision.strip())
    parent = commit and repository.commit_of(f"{commit}^")
    if not commit or not parent:
        lacking = "the parent of" if commit else "the commit"
        raise UsageError(f"{repository.root} lacks {lacking} {one_line(revision, 80)}. Fetch its whole history.")
    return Tree.at_commit(repository, parent), Tree.at_commit(repository, commit)


def _differences(before: Tree, after: Tree) -> tuple[FileChange, ...]:
    paths = sorted({path for path, _ in before.entries.items() ^ after.entries.items()})
    old, new = before.blobs(paths), after.blobs(paths)
    return tuple(FileChange(path, old.get(path), new.get(path)) for path in paths)


def _given_fault(entry: FaultEntry, after: Tree) -> Fault:
    fault = Fault(entry.path, entry.line, entry.end_line or entry.line)
    if not fault.line <= fault.end_line <= len(lines_of(after.blob(entry.path))):
        raise UsageError(f"After the change there are no lines {fault.path}:{fault.line}-{fault.end_line}.")
    return fault


def _mended_lines(fixed: tuple[FileChange, ...], after: Tree) -> list[Fault]:
    """The lines that the fix edited, numbered as they were after the change. Other commits may lie between the two."""
    faults = []
    for file in fixed:
        shipped = lines_of(after.blob(file.path))
        if not shipped or not fixes.is_source(file.path):
            continue
        since = find_edits(shipped, file.old_lines)
        undone = FileChange(file.path, old=file.new, new=file.old)
        for edit in undone.edits:
            place = Fault.of_edit(undone, edit)
            first, last = _earlier_lines(place.line, since)[0], _earlier_lines(place.end_line, since)[1]
            faults.append(Fault(file.path, min(first, len(shipped)), min(last, len(shipped))))
    return faults


def _earlier_lines(line: int, edits: list[Edit]) -> tuple[int, int]:
    """Where a line was before the edits. One that an edit wrote stands for all the lines that the edit replaced."""
    shift = 0
    for edit in edits:
        if line <= edit.new_start:
            break
        if line <= edit.new_end:
            return edit.old_start + 1, max(edit.old_end, edit.old_start + 1)
        shift = edit.old_end - edit.new_end
    return line + shift, line + shift
