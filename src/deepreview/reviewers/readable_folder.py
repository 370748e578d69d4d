"""The folder in which a program's tools read the project as it is under review."""

import shutil
import tempfile
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from deepreview.model.change import lines_of
from deepreview.reviewers.off_limits import off_limits
from deepreview.system.tree import Tree

_FILES_AT_ONCE = 500
_copies: weakref.WeakKeyDictionary[Tree, Path] = weakref.WeakKeyDictionary()
_copying = threading.Lock()


class ReadableFolder(NamedTuple):
    root: Path
    # Paths from the root that the tools must be kept from.
    denied: list[str]
    is_copy: bool = False

    def with_project_paths(self, answer: str) -> str:
        """A model may cite a file by its full path, and that of a copy means nothing to anyone else."""
        return answer.replace(f"{self.root}/", "") if self.is_copy else answer


def readable_folder(tree: Tree) -> ReadableFolder:
    """The project's own folder, or for the index or a commit a copy that lasts as long as `tree`. May raise OSError."""
    if tree.is_working_tree:
        return ReadableFolder(tree.root, off_limits(tree))
    with _copying:
        if tree not in _copies:
            root = Path(tempfile.mkdtemp(prefix="deepreview-revision-")).resolve()
            weakref.finalize(tree, shutil.rmtree, root, ignore_errors=True)
            _write_text_files(tree, root)
            _copies[tree] = root
        return ReadableFolder(_copies[tree], [], is_copy=True)


def _write_text_files(tree: Tree, root: Path) -> None:
    """With private keys blanked. No link is written, so nothing in the copy leads out of it."""
    paths = [path for path in tree.paths if _may_be_copied(tree, path)]
    for start in range(0, len(paths), _FILES_AT_ONCE):
        for path, blob in tree.blobs(paths[start : start + _FILES_AT_ONCE]).items():
            if blob.kind != "text" or tree.holds_secrets(path, blob.data):
                continue
            # A file system that ignores case may already have a file where this one needs a folder.
            with suppress(FileExistsError, IsADirectoryError, NotADirectoryError):
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_text("".join(f"{line}\n" for line in lines_of(blob)), "utf-8", "replace")


def _may_be_copied(tree: Tree, path: str) -> bool:
    # Git would refuse to check such a name out, but a commit can hold it.
    is_plain = {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/"))
    return is_plain and not tree.holds_secrets(path)
