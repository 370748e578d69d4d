"""Files at a revision: the one seam through which the working tree, the index and a commit are read."""

import os
import stat
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from deepreview.system.blob import MAX_HASHED_BYTES, Blob, link_blob, read_blob, unhashed_blob
from deepreview.system.git import Repository

_MAX_LINK_HOPS = 40


class OutsideProjectError(Exception):
    pass


class Tree:
    """`entries` maps each listed path to git's "<mode> <id>", or to "" when only the disk has its content.

    With `prefer_disk` every file is read from disk where it exists there. With `open_unlisted` a path that is
    asked for by name is found on disk even though git ignores it.
    """

    def __init__(
        self,
        root: Path,
        entries: dict[str, str],
        repository: Repository | None = None,
        *,
        prefer_disk: bool = False,
        open_unlisted: bool = False,
    ) -> None:
        self.root = root
        self.entries = entries
        self.repository = repository
        self.prefer_disk = prefer_disk
        self.open_unlisted = open_unlisted
        # Every path that `resolve` has given: policy is read through it, so these are the files that policy is made of.
        self.resolved: set[str] = set()

    @classmethod
    def at_commit(cls, repository: Repository, commit: str) -> "Tree":
        entries = {}
        for record in repository.git("ls-tree", "-r", "-z", "--full-tree", commit).records():
            description, _, path = record.partition("\t")
            mode, _, name = description.split(" ")
            entries[path] = f"{mode} {name}"
        return cls(repository.root, entries, repository)

    def __contains__(self, path: str) -> bool:
        return path in self.entries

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
            if self._is_on_disk(path) and (blob := _read_from_disk(f"{self.root}/{path}")):
                found[path] = blob
            elif self.entries.get(path):
                stored.append(path)
        if stored and self.repository:
            found.update(zip(stored, self.repository.blobs([self.entries[path] for path in stored]), strict=True))
        return found

    def resolve(self, path: str) -> str:
        """The path with every `..` and symlink followed. Raises OutsideProjectError if it leaves the project."""
        reached: list[str] = []
        ahead, hops = self._from_root(path, reached), 0
        while ahead:
            name = ahead.pop(0)
            if name.lower() == ".git" or hops > _MAX_LINK_HOPS or (name == ".." and not reached):
                raise OutsideProjectError(path)
            if name == "..":
                reached.pop()
            elif (target := self._link_target("/".join([*reached, name]))) is not None:
                ahead, hops = self._from_root(target, reached) + ahead, hops + 1
            else:
                reached.append(name)
        self.resolved.add("/".join(reached))
        return "/".join(reached)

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


def _read_from_disk(path: str) -> Blob | None:
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            return link_blob(os.fsencode(os.readlink(path)))
        if not stat.S_ISREG(status.st_mode):
            return None
        with open(path, "rb", buffering=0) as file:
            if status.st_size > MAX_HASHED_BYTES:
                return unhashed_blob(file, status.st_size, status.st_mtime_ns)
            return read_blob(file, status.st_size, executable=bool(status.st_mode & stat.S_IXUSR))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return Blob("unreadable", f"unreadable:{error.errno}")
