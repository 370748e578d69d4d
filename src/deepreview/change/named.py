"""PATH arguments, and the files of a project outside git."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from deepreview.problems import UsageError
from deepreview.system.tree import Tree

MAX_FILES_OUTSIDE_GIT = 20_000
_NOT_WALKED = {".git", ".hg", ".svn", ".venv", "__pycache__", "node_modules"}
_GENERATED = {".deepwork/tmp", ".deep-review/cache", ".deep-review/reports", ".deep-review/.gitignore"}


def from_root(argument: str, folder: Path, root: Path) -> str:
    """A path as typed in a folder, as a path from the root ("" for the root). Its last name is not followed."""
    if "\0" in argument:
        raise UsageError("A path cannot hold a NUL character.")
    typed = folder / argument
    real = os.path.realpath(typed)
    if real != str(root) and typed.name != "..":
        real = os.path.join(os.path.realpath(typed.parent), typed.name)
    relative = os.path.relpath(real, root)
    if relative.split("/")[0] == ".." or ".git" in relative.split("/"):
        raise UsageError(f"{argument} is outside the project ({root}).")
    return "" if relative == "." else relative


def named_paths(arguments: Sequence[str], folder: Path, root: Path) -> list[str]:
    paths = [from_root(argument, folder, root) for argument in arguments]
    for argument, path in zip(arguments, paths, strict=True):
        if not os.path.lexists(root / path):
            raise UsageError(f"{argument} does not exist.")
    return paths


def files_of(paths: Sequence[str], tree: Tree) -> list[str]:
    """A folder stands for its listed files; a file stands for itself, even if git ignores it."""
    files: set[str] = set()
    for path in paths:
        place = tree.root / path
        is_folder = bool(tree.under(path)) or (path not in tree and place.is_dir() and not place.is_symlink())
        files.update(tree.under(path) if is_folder else [path])
    return sorted(files)


def tree_outside_git(root: Path, named: Sequence[str]) -> Tree:
    """The files nearest the root, and always those that were named and the policy that can apply to them."""
    paths = set(islice(_walk(root, ""), MAX_FILES_OUTSIDE_GIT))
    for folder in (".deepwork", ".deep-review", *named):
        beneath = list(islice(_walk(root, folder), MAX_FILES_OUTSIDE_GIT + 1))
        if len(beneath) > MAX_FILES_OUTSIDE_GIT:
            raise UsageError(
                f"{folder or '.'} holds more than {MAX_FILES_OUTSIDE_GIT:,} files. Name fewer, or use git."
            )
        paths.update(beneath)
    for path in map(Path, filter(None, named)):
        policy = [path.with_name(f".deepschema.{path.name}.yml"), *(parent / ".deepreview" for parent in path.parents)]
        paths.update(str(file) for file in (path, *policy) if (root / file).is_file())
    return Tree(root, dict.fromkeys(paths, ""), prefer_disk=True, open_unlisted=True)


def _walk(root: Path, start: str) -> Iterator[str]:
    folders = deque([] if (root / start).is_symlink() else [start])
    while folders:
        folder = folders.popleft()
        try:
            entries = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
        except OSError:
            continue
        for entry in entries:
            path = f"{folder}/{entry.name}" if folder else entry.name
            if path in _GENERATED:
                continue
            if not entry.is_dir(follow_symlinks=False):
                yield path
            elif entry.name not in _NOT_WALKED and not os.path.lexists(f"{entry.path}/.git"):
                folders.append(path)
