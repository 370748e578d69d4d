"""`git status`, the slowest step in a large repository. A command starts it before it has imported the rest."""

from contextlib import suppress
from pathlib import Path

from deepreview.system.git_call import GitCall, GitError

STATUS = (
    *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind"),
    *("--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"),
)
_started_early: dict[Path, GitCall] = {}


def start_status_early() -> None:
    # Whatever is wrong here is reported when the project is opened.
    with suppress(OSError, GitError):
        _started_early[Path.cwd()] = GitCall(Path.cwd(), *STATUS)


def take_early_status(folder: Path) -> GitCall | None:
    """The call that was started early, once. Its paths are from the root."""
    return _started_early.pop(folder, None)
