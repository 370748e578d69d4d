"""A change: the files under review, before and after."""

from functools import cached_property
from pathlib import Path
from typing import Literal

from msgspec import Struct

from deepreview.problems import Problem, Skipped
from deepreview.system.blob import Blob
from deepreview.system.git import Repository
from deepreview.system.tree import Tree
from deepreview.text.diff import Edit, find_edits
from deepreview.text.encoding import digest
from deepreview.text.notebook import cells_source, is_notebook
from deepreview.text.secrets import is_secret, without_keys

ScopeName = Literal["branch", "pending", "staged"]
State = Literal["non-git", "initial", "clean", "staged", "unstaged", "mixed", "untracked-only"]


class Scope(Struct, frozen=True):
    name: ScopeName | Literal["commits"]
    state: State
    base: str | None = None
    base_name: str | None = None
    # What `--commits` was given.
    commits: str | None = None


class WorkHistory(Struct, frozen=True):
    """What git remembers of the piece of work that a change belongs to."""

    # During a rebase or a bisect, the branch that it is about. None when HEAD is really detached.
    branch: str | None = None
    former_names: tuple[str, ...] = ()
    # Stays the same until the branch is deleted, or a detached HEAD is checked out elsewhere. None if no reflog tells.
    origin: str | None = None
    rebasing: bool = False
    # Those since the base, and those that an amend or a rebase rewrote into them.
    commits: frozenset[str] = frozenset()


def lines_of(blob: Blob | None, path: str = "") -> list[str]:
    """A file's lines as a reviewer may see them, numbered as editors do: only a line feed ends one."""
    if blob is None or blob.kind != "text" or not blob.data or blob.encrypted:
        return []
    text = without_keys(cells_source(blob.text) if is_notebook(path) else blob.text)
    if not text:
        return []
    return (text.replace("\r\n", "\n") if "\r" in text else text).removesuffix("\n").split("\n")


def _holds_secrets(path: str, blob: Blob | None) -> bool:
    return is_secret(path) if blob is None else blob.encrypted or is_secret(path, blob.data)


class FileChange(Struct, frozen=True, dict=True, eq=False):
    """`old` is None for a new file and `new` for a deleted one. They are equal for a named, unchanged file."""

    path: str
    old: Blob | None
    new: Blob | None
    renamed_from: str | None = None
    # What the base's `linguist-generated` attribute says, if anything.
    marked_generated: bool | None = None
    # It was named on the command line, or is the config that says what to leave out.
    never_left_out: bool = False

    @cached_property
    def secret(self) -> bool:
        if _holds_secrets(self.path, self.new or self.old):
            return True
        return self.renamed_from is not None and _holds_secrets(self.renamed_from, self.old)

    @cached_property
    def old_lines(self) -> list[str]:
        # A file that no longer holds a credential is shown, but not the credential that was taken out of it.
        hidden = self.secret or _holds_secrets(self.path, self.old)
        return [] if hidden else lines_of(self.old, self.renamed_from or self.path)

    @cached_property
    def new_lines(self) -> list[str]:
        return [] if self.secret else lines_of(self.new, self.path)

    @cached_property
    def edits(self) -> list[Edit]:
        return find_edits(self.old_lines, self.new_lines)

    @cached_property
    def added_lines(self) -> frozenset[int]:
        """The lines that the change wrote, counting from 1."""
        return frozenset(line + 1 for edit in self.edits for line in range(edit.new_start, edit.new_end))

    @cached_property
    def fingerprint(self) -> str:
        sides = (f"{blob.digest}{'x' * blob.executable}" if blob else "" for blob in (self.old, self.new))
        return "\0".join((self.path, self.renamed_from or "", *sides))


class Change(Struct, frozen=True, dict=True, eq=False, kw_only=True):
    root: Path
    repository: Repository | None
    scope: Scope
    # In path order, deletions included.
    files: tuple[FileChange, ...]
    # The whole project with the change.
    tree: Tree
    # Dismissals and contracts are part of the change, but go to no reviewer and into no cache key.
    withheld: tuple[FileChange, ...] = ()
    # True when the user named the files, so that they count whole and not only for their changed lines.
    named: bool = False
    # What else changed, beside the named files.
    unnamed: tuple[FileChange, ...] = ()
    branch: str | None = None
    # With `--commits`, the last commit that is reviewed.
    head: str | None = None
    skipped: tuple[Skipped, ...] = ()
    problems: tuple[Problem, ...] = ()

    @property
    def commits(self) -> str | None:
        return self.scope.commits

    @cached_property
    def by_path(self) -> dict[str, FileChange]:
        return {file.path: file for file in self.files}

    @cached_property
    def changed_files(self) -> list[str]:
        return sorted(file.path for file in (*self.files, *self.withheld) if file.new)

    @property
    def deleted_files(self) -> list[str]:
        return sorted(file.path for file in (*self.files, *self.withheld) if not file.new)

    @cached_property
    def fingerprint(self) -> str:
        return digest(sorted(file.fingerprint for file in (*self.files, *self.unnamed)))

    def look_up(self, path: str) -> FileChange | None:
        """Any file of the project that a finding may cite, changed or not."""
        if file := self.by_path.get(path):
            return file
        blob = self.tree.blob(path) if path in self.tree else None
        return FileChange(path, blob, blob) if blob else None
