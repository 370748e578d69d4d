"""A case as a fresh repository of two commits, which shares no object, name or date with the user's."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from deepreview.evaluation.cases import Case
from deepreview.problems import UsageError
from deepreview.system.blob import Blob
from deepreview.system.disk import HOME_FOLDER
from deepreview.system.plain_git import plain_git, plain_init
from deepreview.text.strings import one_line

BASE_BRANCH = "main"

_FILES_AT_ONCE = 200
# The rest of that folder is old settings, dismissals and reports, which would bend the score or tell the answer.
_KEPT_SETTINGS = (".deep-review/rules.yaml", ".deep-review/fitness.json")


class ScratchSpace:
    """Leaving it removes every repository, even one whose thread is still waiting for a reviewer."""

    def __init__(self, stopping: Callable[[], bool]) -> None:
        self._stopping = stopping
        self._folders: list[str] = []

    def __enter__(self) -> "ScratchSpace":
        return self

    def __exit__(self, *_: object) -> None:
        for folder in self._folders:
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def repository(self, case: Case) -> Iterator[Path]:
        """The case's change, committed on a branch off `BASE_BRANCH`, with no other case beside it."""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            self._folders.append(folder)
            root = Path(folder).resolve() / "project"
            _build(case, root, self._stopping)
            yield root


def _build(case: Case, root: Path, stopping: Callable[[], bool]) -> None:
    root.mkdir()
    plain_init(root, BASE_BRANCH)
    (root / ".git/info").mkdir(exist_ok=True)
    (root / ".git/info/attributes").write_text("* -text -filter -ident -working-tree-encoding\n")
    project, changed = case.load_project(), {file.path for file in case.files}
    others = (path for path in project.paths if path not in changed)
    while paths := list(itertools.islice(others, _FILES_AT_ONCE)):
        if stopping():
            raise InterruptedError
        for path, blob in project.blobs(paths).items():
            _put(root, path, blob)
    for file in case.files:
        _put(root, file.path, file.old)
    _commit(root, "Base")
    plain_git(root, "checkout", "-b", "change")
    for file in case.files:
        _put(root, file.path, file.new)
    _commit(root, "Change")


def _put(root: Path, path: str, blob: Blob | None) -> None:
    if path.partition("/")[0] == HOME_FOLDER and path not in _KEPT_SETTINGS:
        return
    target = root / path
    if ".git" in path.lower().split("/") or not target.parent.resolve().is_relative_to(root):
        raise UsageError(f"A case has the path '{one_line(path)}', which leads out of its project.")
    target.unlink(missing_ok=True)
    # Submodules, and files too large to hold, have no content here. No reviewer would be shown them.
    if blob is None or blob.kind in ("submodule", "unreadable") or len(blob.data) != blob.size:
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if blob.kind == "symlink":
        target.symlink_to(os.fsdecode(blob.data))
    else:
        target.write_bytes(blob.data)
        target.chmod(0o755 if blob.executable else 0o644)


def _commit(root: Path, message: str) -> None:
    plain_git(root, "add", "--all", "--force")
    plain_git(root, "commit", "--quiet", "--allow-empty", "--message", message)
