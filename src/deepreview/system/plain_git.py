"""Git for the throwaway repositories that we build, with none of the user's settings: nothing is signed or hooked."""

import os
from pathlib import Path

from deepreview.system.git_call import LOCATION_VARIABLES, GitCall, GitError, require_supported_git
from deepreview.system.process import run_process
from deepreview.text.strings import one_line

_SECONDS = 600
_SETTINGS = ("-c", "core.compression=0", "-c", "gc.auto=0", "-c", "maintenance.auto=false")
_ENVIRONMENT = {
    "HOME": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "XDG_CONFIG_HOME": os.devnull,
    **{
        f"GIT_{role}_{field}": value
        for role in ("AUTHOR", "COMMITTER")
        for field, value in (("NAME", "Author"), ("EMAIL", "author@example.invalid"), ("DATE", "2020-01-01T00:00:00Z"))
    },
}
# Variables that lead git, or a reviewer, back to the user's repository. Git sets most of them for a hook.
_WAYS_BACK = ("PWD", "OLDPWD", "GIT_PREFIX", *LOCATION_VARIABLES)


def forget_own_repository() -> None:
    """Call before reviewing a throwaway repository: every child process inherits our environment."""
    for name in _WAYS_BACK:
        os.environ.pop(name, None)


def plain_init(root: Path, branch: str) -> None:
    """Make an empty repository. `git init --initial-branch` is newer than the oldest git that we support."""
    require_supported_git(GitCall(root, "version"))
    plain_git(root, "init", "--template=")
    plain_git(root, "symbolic-ref", "HEAD", f"refs/heads/{branch}")


def plain_git(root: Path, *arguments: str) -> None:
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("GIT_") or name == "GIT_EXEC_PATH"
    }
    finished = run_process(["git", *_SETTINGS, *arguments], cwd=root, env=inherited | _ENVIRONMENT, timeout=_SECONDS)
    if not finished.ok:
        raise GitError(f"git {arguments[0]} failed in a temporary repository: {one_line(finished.stderr, 400)}")
