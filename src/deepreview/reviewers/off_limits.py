"""What a program that reads the project from disk must be kept from: secrets, and what git does not list."""

import os
import posixpath
import re
from contextlib import suppress

from deepreview.system.tree import Tree
from deepreview.text.secrets import may_hold_secret

# Every path costs Codex a mount and room on its command line, and a build can leave thousands beside the source.
MAX_UNLISTED_PATHS = 300
_MAX_READ_BYTES = 1_000_000


def off_limits(tree: Tree) -> list[str]:
    """Paths from the root: every secret file, then the unlisted files and folders, those nearest the root first."""
    folders = {""}
    for path in tree.entries:
        while (path := posixpath.dirname(path)) not in folders:
            folders.add(path)
    secret, unlisted = [], []
    for folder in folders:
        for entry in _entries(f"{tree.root}/{folder}"):
            path = posixpath.join(folder, entry.name)
            # A link is judged by where it leads, and that place is covered by itself.
            if entry.is_symlink() or path in folders:
                continue
            if path == ".git" or (entry.is_file() and tree.holds_secrets(path, _opening(entry))):
                secret.append(path)
            elif entry.is_dir() or path not in tree:
                unlisted.append(path)
    unlisted.sort(key=lambda path: (path.count("/"), path))
    return sorted(secret) + unlisted[:MAX_UNLISTED_PATHS]


def as_glob(path: str) -> str:
    """A pattern that covers the path in any program's dialect, as each character that may be special is a wildcard."""
    return re.sub(r"(?![\w./-])[\x00-\x7f]|[\udc80-\udcff]", "?", path)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return list(entries)
    return []


def _opening(entry: os.DirEntry[str]) -> bytes:
    if may_hold_secret(entry.name):
        with suppress(OSError), open(entry, "rb") as file:
            return file.read(_MAX_READ_BYTES)
    return b""
