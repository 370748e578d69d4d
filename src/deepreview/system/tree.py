"""Files at a revision: the one seam through which the working tree, the index and a commit are read."""

import os
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from deepreview.system.blob import Blob, read_from_disk
from deepreview.system.filters import Filters, lfs_pointer
from deepreview.system.git import SUBMODULE_MODE, Repository
from deepreview.text.secrets import is_secret

_MAX_LINK_HOPS = 40


class OutsideProjectError(Exception):
    pass


class Tree:
    """`entries` maps each listed path to git's "<mode> <id>", or to "" when only the disk has its content.

    With `prefer_disk` every file is read from disk where it exists there. With `open_unlisted` a path that is
    asked for by name is found on disk even though git ignores it. A file that has a clean filter is read as git would
    store it.
    """

    def __init__(
        self,
        root: Path,
        entries: dict[str, str],
        repository: Repository | None = None,
        *,
        prefer_disk: bool = False,
        open_unlisted: bool = False,
        commit: str | None = None,
    ) -> None:
        self.root = root
        self.entries = entries
        self.repository = repository
        self.prefer_disk = prefer_disk
        self.open_unlisted = open_unlisted
        self.commit = commit
        self.filters = Filters(repository) if repository else None
        # Other files to read as git would store them: by its own conversions, and as pointers into LFS.
        self.converted: set[str] = set()
        self.held_by_lfs: set[str] = set()
        # Every path that `resolve` has given, and each link on the way. Policy is read through it, so these are the
        # files that policy is made of.
        self.resolved: set[str] = set()

    @classmethod
    def at_commit(cls, repository: Repository, commit: str) -> "Tree":
        entries = {}
        for record in repository.git("ls-tree", "-r", "-z", "--full-tree", commit).records():
            description, _, path = record.partition("\t")
            mode, _, name = description.split(" ")
            if mode != SUBMODULE_MODE:
                entries[path] = f"{mode} {name}"
        return cls(repository.root, entries, repository, commit=commit)

    def __contains__(self, path: str) -> bool:
        return path in self.entries

    @property
    def is_working_tree(self) -> bool:
        """False for the index and for a commit, which the files on disk may differ from."""
        return self.prefer_disk or self.repository is None

    @property
    def encrypted(self) -> frozenset[str]:
        """The files that are in the clear on disk and encrypted in git, whichever revision this tree is."""
        return self.filters.encrypted if self.filters else frozenset()

    def holds_secrets(self, path: str, content: bytes = b"") -> bool:
        """Whether a file must reach no prompt and no reviewer's tool. Give its content if `may_hold_secret(path)`."""
        return is_secret(path, content) or (self.filters is not None and self.filters.is_encrypted(path))

    @cached_property
    def paths(self) -> list[str]:
        return sorted(self.entries)

    def under(self, folder: str) -> list[str]:
        """The listed paths beneath a folder, in order. The root is ""."""
        if not folder:
            return self.paths
        return self.paths[bisect_left(self.paths, folder + "/") : bisect_left(self.paths, folder + "0")]

    def blob_id(self, path: str) -> str | None:
        """Git's id of a file's content, where it is known without reading the file."""
        return self.entries.get(path, "")[7:] or None

    def blob(self, path: str) -> Blob | None:
        return self.blobs([path]).get(path)

    def blobs(self, paths: Iterable[str]) -> dict[str, Blob]:
        """Those of the files that exist. A symlink is not followed. Pass an unlisted path through `resolve` first."""
        found: dict[str, Blob] = {}
        stored = []
        for path in paths:
            if self._is_on_disk(path) and (blob := read_from_disk(f"{self.root}/{path}")):
                found[path] = blob
            elif self.entries.get(path):
                stored.append(path)
        if found and self.filters:
            self._read_as_stored(found, self.filters)
        if stored and self.repository:
            found.update(zip(stored, self.repository.blobs([self.entries[path] for path in stored]), strict=True))
        return found

    def _read_as_stored(self, on_disk: dict[str, Blob], filters: Filters) -> None:
        for path, blob in on_disk.items():
            if path in self.held_by_lfs:
                on_disk[path] = lfs_pointer(blob)
            elif path in filters.by_path or path in self.converted:
                on_disk[path] = filters.apply(path, blob, self.entries.get(path))

    def resolve(self, path: str) -> str:
        """The path with every `..` and symlink followed. Raises OutsideProjectError if it leaves the project."""
        steps = self.trace(path)
        self.resolved.update(steps)
        return steps[-1]

    def trace(self, path: str) -> list[str]:
        """Each symlink that a path leads through, and last where it ends. Raises OutsideProjectError."""
        reached: list[str] = []
        links: list[str] = []
        ahead = self._from_root(path, reached)
        while ahead:
            name = ahead.pop(0)
            if name.lower() == ".git" or len(links) > _MAX_LINK_HOPS or (name == ".." and not reached):
                raise OutsideProjectError(path)
            if name == "..":
                reached.pop()
            elif (target := self._link_target("/".join([*reached, name]))) is not None:
                links.append("/".join([*reached, name]))
                ahead = self._from_root(target, reached) + ahead
            else:
                reached.append(name)
        return [*links, "/".join(reached)]

    def _from_root(self, path: str, reached: list[str]) -> list[str]:
        if "\0" in path:
            raise OutsideProjectError(path)
        if os.path.isabs(path):
            reached.clear()
            path = os.path.relpath(path, self.root)
        return [name for name in path.split("/") if name not in ("", ".")]

    def _is_on_disk(self, path: str) -> bool:
        entry = self.entries.get(path)
        return self.open_unlisted if entry is None else self.prefer_disk or not entry

    def _link_target(self, path: str) -> str | None:
        if self._is_on_disk(path):
            with suppress(OSError):
                return os.readlink(f"{self.root}/{path}")
        elif self.entries.get(path, "").startswith("120000") and (blob := self.blob(path)):
            return os.fsdecode(blob.data)
        return None
