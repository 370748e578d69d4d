"""The repository that `demo` reviews: a small shop, and a branch with planted faults."""

import os
import re
import shutil
import tempfile
from importlib.resources import files
from pathlib import Path

from deepreview.base.git import GitError
from deepreview.base.process import run_process
from deepreview.base.text import one_line

BASE_BRANCH, CHANGE_BRANCH = "main", "discount-codes"

# None of the user's settings apply, so nothing is signed, hooked, filtered or ignored.
_NO_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.devnull}
_SETTINGS = ("-c", "user.name=Sample", "-c", "user.email=sample@example.invalid", "-c", "maintenance.auto=false")
_GIT_SECONDS = 60


def build_sample() -> Path:
    """Returns its root, a new temporary folder that is the caller's to keep."""
    if not shutil.which("git"):
        raise GitError("The demo needs git, which was not found on PATH. Install it and try again.")
    _leave_own_repository()
    root = Path(tempfile.mkdtemp(prefix="deepreview-demo-")).resolve()
    _git(root, "init", "--template=", f"--initial-branch={BASE_BRANCH}")
    _commit(root, "sample_main.txt", "Take orders for books")
    _git(root, "checkout", "-b", CHANGE_BRANCH)
    _commit(root, "sample_change.txt", "Add discount codes")
    return root


def _leave_own_repository() -> None:
    """Inside a git hook these variables name the user's repository. The review and its reviewers inherit them too."""
    for name in list(os.environ):
        if name.startswith("GIT_") and name not in ("GIT_EXEC_PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM"):
            del os.environ[name]


def _commit(root: Path, bundle: str, message: str) -> None:
    """A bundle holds many files as one text, so that no tool takes their faults for ours."""
    _, *pieces = re.split(r"(?m)^==> (.+) <==\n", files(__package__).joinpath(bundle).read_text("utf-8"))
    for path, content in zip(pieces[::2], pieces[1::2], strict=True):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content, "utf-8")
    _git(root, "add", "--all")
    _git(root, "commit", "--message", message)


def _git(root: Path, *arguments: str) -> None:
    done = run_process(["git", *_SETTINGS, *arguments], cwd=root, env=os.environ | _NO_CONFIG, timeout=_GIT_SECONDS)
    if not done.ok:
        raise GitError(f"The sample could not be built: {one_line(done.stderr, 400)}")
