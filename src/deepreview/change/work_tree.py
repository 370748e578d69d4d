"""The state of the work tree and the index, from two git calls that run side by side."""

import os
import re
import stat
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from deepreview.change.left_out import withheld
from deepreview.change.status import STATUS, take_early_status
from deepreview.model.change import State
from deepreview.system.git import SUBMODULE_MODE, Repository
from deepreview.system.git_call import GitCall
from deepreview.system.tree import Tree

# What we write ourselves, should it be there from before our `.gitignore` files were.
_GENERATED = (".deepwork/tmp/", ".deep-review/reports/", ".deep-review/cache/")


class WorkTree(Struct, dict=True):
    repository: Repository
    head: str | None = None
    branch: str | None = None
    # Path to "<mode> <id>", submodules included.
    index: dict[str, str] = {}
    submodules: set[str] = set()
    # Files that git was told not to look at (assume-unchanged, skip-worktree), so their id may not match the disk.
    unwatched: list[str] = []
    staged: list[str] = []
    # Paths that differ from the index, with git's letter for how.
    unstaged: dict[str, str] = {}
    unmerged: list[str] = []
    untracked: list[str] = []
    nested_repositories: list[str] = []

    @property
    def state(self) -> State:
        if self.head is None:
            return "initial"
        if self.staged:
            return "mixed" if self.unstaged else "staged"
        if self.unstaged:
            return "unstaged"
        return "untracked-only" if self.untracked else "clean"

    @property
    def has_uncommitted_work(self) -> bool:
        """A dismissal or a contract's result is none: writing one must not make the reviewed commits drop out."""
        return not all(map(withheld, (*self.staged, *self.unstaged, *self.untracked)))

    @cached_property
    def on_disk(self) -> Tree:
        entries = self._indexed_files()
        entries.update(dict.fromkeys(self.untracked, ""))
        for path, how in self.unstaged.items():
            if how == "D":
                entries.pop(path, None)
            elif path in entries:
                entries[path] = ""
        root = self.repository.root
        entries.update((path, "") for path in self.unwatched if path in entries and (root / path).exists())
        return Tree(root, entries, self.repository, prefer_disk=True, open_unlisted=True)

    def in_index(self, *, with_untracked: bool) -> Tree:
        entries = self._indexed_files()
        for path, how in self.unstaged.items():
            if how == "A":
                entries.pop(path, None)
        if with_untracked:
            entries.update(dict.fromkeys(self.untracked, ""))
        return Tree(self.repository.root, entries, self.repository, open_unlisted=with_untracked)

    def _indexed_files(self) -> dict[str, str]:
        entries = dict(self.index)
        for path in self.submodules:
            del entries[path]
        return entries


class WorkTreeQuery:
    """Starts the git calls, so that the caller can do other work until it needs `result`."""

    def __init__(self, repository: Repository, folder: Path) -> None:
        self._repository = repository
        early = take_early_status(folder)
        # The early call knew nothing of another index, or of a repository that only variables name.
        self._status = early if early and not repository.location else repository.git(*STATUS)
        self._listing = repository.git("ls-files", "--stage", "-v", "-z")

    def result(self) -> WorkTree:
        work_tree = WorkTree(self._repository)
        _read_listing(self._listing, work_tree)
        for record in self._status.records():
            _read_status(record, work_tree)
        if outputs := _redirected_output():
            root = self._repository.root
            work_tree.untracked = [path for path in work_tree.untracked if _identity(f"{root}/{path}") not in outputs]
        return work_tree


def _redirected_output() -> set[tuple[int, int]]:
    """The files that our own output goes to. In `review > result.json`, that file is no part of the change."""
    return {identity for descriptor in (1, 2) if (identity := _identity(descriptor))}


def _identity(file: str | int) -> tuple[int, int] | None:
    try:
        status = os.fstat(file) if isinstance(file, int) else os.lstat(file)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _read_listing(call: GitCall, work_tree: WorkTree) -> None:
    """Each record is "<tag> <mode> <id> <stage>\\t<path>", with the tab in the same place in all."""
    listing = "\0" + call.output()
    records = listing.split("\0")[1:-1]
    tab = records[0].index("\t") if records else 0
    work_tree.index = {record[tab + 1 :]: record[2 : tab - 2] for record in records}
    # Nearly every record is of a plain file that git watches.
    for record in re.findall(r"\0(?!H 1[02])([^\0]+)", listing):
        if record[0] not in "HM":
            work_tree.unwatched.append(record[tab + 1 :])
        if work_tree.index[record[tab + 1 :]].startswith(SUBMODULE_MODE):
            work_tree.submodules.add(record[tab + 1 :])


def _read_status(record: str, work_tree: WorkTree) -> None:
    kind, _, rest = record.partition(" ")
    if kind == "#":
        name, _, value = rest.partition(" ")
        if name == "branch.oid" and value != "(initial)":
            work_tree.head = value
        elif name == "branch.head" and value != "(detached)":
            work_tree.branch = value
    elif kind == "?" and rest.endswith("/"):
        work_tree.nested_repositories.append(rest[:-1])
    elif kind == "?" and not rest.startswith(_GENERATED):
        work_tree.untracked.append(rest)
    elif kind == "u":
        path = rest.split(" ", 9)[9]
        work_tree.unmerged.append(path)
        work_tree.unstaged[path] = "U"
    elif kind == "1":
        path = rest.split(" ", 7)[7]
        if rest[0] != ".":
            work_tree.staged.append(path)
        if rest[1] != ".":
            work_tree.unstaged[path] = rest[1]
