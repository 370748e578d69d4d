"""The repository that `demo` reviews: a small shop, and a branch with planted faults."""

import re
import shutil
import tempfile
from importlib.resources import files
from pathlib import Path

from deepreview.system.git_call import GitError
from deepreview.system.plain_git import forget_own_repository, plain_git, plain_init

BASE_BRANCH, CHANGE_BRANCH = "main", "discount-codes"


def build_sample() -> Path:
    """Returns its root, a new temporary folder that is the caller's to keep."""
    if not shutil.which("git"):
        raise GitError("The demo needs git, which was not found on PATH. Install it and try again.")
    forget_own_repository()
    root = Path(tempfile.mkdtemp(prefix="deepreview-demo-")).resolve()
    plain_init(root, BASE_BRANCH)
    _commit(root, "sample_main.txt", "Take orders for books")
    plain_git(root, "checkout", "-b", CHANGE_BRANCH)
    _commit(root, "sample_change.txt", "Add discount codes")
    return root


def _commit(root: Path, bundle: str, message: str) -> None:
    """A bundle holds many files as one text, so that no tool takes their faults for ours."""
    _, *pieces = re.split(r"(?m)^==> (.+) <==\n", files(__package__).joinpath(bundle).read_text("utf-8"))
    for path, content in zip(pieces[::2], pieces[1::2], strict=True):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content, "utf-8")
    plain_git(root, "add", "--all")
    plain_git(root, "commit", "--message", message)
