"""Cases from a repository's own bug fixes: each fix, reversed, brings a known bug in, and the fix is its control."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from deepreview.change.left_out import LeftOut
from deepreview.code.file_kinds import is_test
from deepreview.evaluation import fixes
from deepreview.evaluation.cases import Case, Fault
from deepreview.model.change import FileChange
from deepreview.problems import UsageError
from deepreview.system.git import Repository
from deepreview.system.tree import Tree
from deepreview.text.strings import one_line

MAX_COMMITS = 20_000
_REGULAR_FILE = ("100644", "100755")


class _Commit(NamedTuple):
    id: str
    parents: list[str]
    subject: str


class _Fix(NamedTuple):
    """`files` are the source files alone: the commit's tests, changelog and docs go into no case."""

    commit: _Commit
    files: tuple[FileChange, ...]
    tested: bool


def mine_cases(repository: Repository, limit: int, left_out: LeftOut) -> list[Case]:
    """Cases from the newest small fixes. Those that came with a test go first: they are the likeliest to be real."""
    tested: list[_Fix] = []
    untested: list[_Fix] = []
    for fix in _small_fixes(repository, left_out):
        (tested if fix.tested else untested).append(fix)
        if len(tested) == limit:
            break
    if not tested and not untested:
        remedy = "Run `git fetch --unshallow`, name" if repository.shallow else "Name"
        raise UsageError(
            f"Found no small bug fix in this branch's history. {remedy} one with --fix COMMIT, or use --cases FOLDER."
        )
    return [case for fix in (tested + untested)[:limit] for case in _cases_of(repository, fix)]


def chosen_cases(repository: Repository, revisions: Sequence[str], left_out: LeftOut) -> list[Case]:
    """Cases from the fixes that the user vouches for, whatever their size and message."""
    chosen = {}
    for revision in revisions:
        name = one_line(revision, 80)
        commit_id = repository.commit_of(revision)
        if commit_id is None:
            raise UsageError(f"--fix {name}: this repository has no such commit.")
        [commit] = _commits(repository, "--max-count=1", commit_id)
        if not commit.parents:
            raise UsageError(f"--fix {name}: the commit has no parent here, so there is no bug to go back to.")
        sources, tested = _touched(repository, commit, left_out)
        chosen[commit_id] = _Fix(commit, _read(repository, sources), tested)
        if not any(file.edits for file in chosen[commit_id].files):
            raise UsageError(f"--fix {name}: the commit changes no source code, apart from any tests and examples.")
    return [case for fix in chosen.values() for case in _cases_of(repository, fix)]


def _small_fixes(repository: Repository, left_out: LeftOut) -> Iterator[_Fix]:
    head = repository.commit_of("HEAD")
    commits = _commits(repository, "--no-merges", f"--max-count={MAX_COMMITS}", head) if head else []
    reverted = {match[1] for commit in commits if (match := re.match(r'Revert "(.*)"', commit.subject))}
    seen = set()
    for commit in commits:
        if not commit.parents or commit.subject in reverted or not fixes.announces_fix(commit.subject):
            continue
        sources, tested = _touched(repository, commit, left_out)
        if not 0 < len(sources) <= fixes.MAX_FILES:
            continue
        files = _read(repository, sources)
        # A fix that was picked onto another branch and merged back is still one fix.
        if fixes.is_small_and_discreet(files) and (lines := tuple(fixes.changed_lines(files))) not in seen:
            seen.add(lines)
            yield _Fix(commit, files, tested)


def _commits(repository: Repository, *selection: str) -> list[_Commit]:
    listing = repository.git("rev-list", "--encoding=UTF-8", "--format=%P%x00%s%x00", *selection, "--").output()
    entries = re.findall(r"commit (\w+)\n([\w ]*)\0([^\0]*)\0", listing)
    return [_Commit(name, parents.split(), one_line(subject)) for name, parents, subject in entries]


def _touched(repository: Repository, commit: _Commit, left_out: LeftOut) -> tuple[dict[str, list[str]], bool]:
    """Each source file that a commit changed, with its "<mode> <id>" before and after; and if it changed a test."""
    records = repository.git("diff-tree", "-r", "-z", "--no-renames", commit.parents[0], commit.id).records()
    sources = {}
    for description, path in zip(records[::2], records[1::2], strict=True):
        old_mode, new_mode, old, new, _ = description[1:].split(" ")
        if fixes.is_source(path) and not left_out.by_name(path):
            sides = ((old_mode, old), (new_mode, new))
            sources[path] = [f"{mode} {name}" if mode in _REGULAR_FILE else "" for mode, name in sides]
    return sources, any(map(is_test, records[1::2]))


def _read(repository: Repository, sources: dict[str, list[str]]) -> tuple[FileChange, ...]:
    files = []
    for path, entries in sources.items():
        old, new = (repository.blobs([entry])[0] if entry else None for entry in entries)
        if old or new:
            files.append(FileChange(path, old, new))
    return tuple(files)


def _cases_of(repository: Repository, fix: _Fix) -> list[Case]:
    case = partial(
        Case,
        name=fix.commit.id[:10],
        description=fix.commit.subject,
        load_project=partial(Tree.at_commit, repository, fix.commit.parents[0]),
    )
    undone = tuple(FileChange(file.path, old=file.new, new=file.old) for file in fix.files)
    faults = tuple(Fault.of_edit(file, edit) for file in undone for edit in file.edits)
    return [case(files=undone, faults=faults), case(files=fix.files)]
