"""What `.gitattributes` says of files, as git itself reads it."""

import os
from collections.abc import Iterable

from deepreview.system.git import Repository

# For each path that has any: an attribute's value, or "set" or "unset".
Attributes = dict[str, dict[str, str]]

_LEAVE_NO_TRACE = ("-c", "core.splitIndex=false", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")


def attributes_on_disk(repository: Repository, paths: Iterable[str], names: Iterable[str]) -> Attributes:
    return _check(repository, paths, *names)


def attributes_at(repository: Repository, commit: str, paths: Iterable[str], names: Iterable[str]) -> Attributes:
    """Before 2.40, git reads attributes only from the disk or an index, so the commit is put into a spare one."""
    with repository.with_scratch("GIT_INDEX_FILE", "index") as spare:
        spare.git(*_LEAVE_NO_TRACE, "read-tree", commit).output()
        return _check(spare, paths, "--cached", *names)


def _check(repository: Repository, paths: Iterable[str], *arguments: str) -> Attributes:
    asked = "".join(f"{path}\0" for path in paths)
    fields = repository.git("check-attr", "-z", "--stdin", *arguments, stdin=asked).records()
    found: Attributes = {}
    for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        if value != "unspecified":
            found.setdefault(path, {})[name] = value
    return found
