"""Starts the `git` program. Only plumbing and porcelain formats are used, so the user's settings change nothing."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from deepreview.problems import UsageError
from deepreview.text.strings import decode, one_line

OLDEST_GIT = (2, 25)
# What git sets for a hook to say where the repository is.
LOCATION_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"),
)
# Without optional locks, `git status` does not rewrite the index.
_ALWAYS = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}


class GitError(UsageError):
    pass


def spawn_git(
    folder: Path, arguments: Sequence[str], location: Mapping[str, str], stdin: int, stderr: int
) -> subprocess.Popen[bytes]:
    """`location` takes the place of the location variables in our own environment."""
    env = {**os.environ, **_ALWAYS}
    for name in LOCATION_VARIABLES:
        env.pop(name, None)
    # The reader that stays open must outlive a Ctrl-C, after which the answers so far are still judged.
    group = 0 if stdin == subprocess.PIPE else None
    try:
        return subprocess.Popen(
            ["git", *arguments],
            cwd=folder,
            env={**env, **location},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            process_group=group,
        )
    except FileNotFoundError:
        raise GitError("git was not found on PATH. Install it and try again.") from None


class GitCall:
    """One git command. It starts at once, so several run in parallel until their output is asked for."""

    def __init__(
        self, folder: Path, *arguments: str, location: Mapping[str, str] | None = None, stdin: str | None = None
    ) -> None:
        self._name = next(word for word in arguments if word != "-c" and "=" not in word)
        self._stdin = None if stdin is None else os.fsencode(stdin)
        source = subprocess.DEVNULL if stdin is None else subprocess.PIPE
        self._process = spawn_git(folder, arguments, location or {}, source, subprocess.PIPE)

    def output(self) -> str:
        stdout, stderr = self._process.communicate(self._stdin)
        if self._process.returncode:
            raise GitError(f"git {self._name} failed: {one_line(decode(stderr), 400)}")
        return os.fsdecode(stdout)

    def records(self) -> list[str]:
        return self.output().split("\0")[:-1]

    def answer(self) -> str | None:
        """The output of a question that git may answer with a failure, such as "is there a merge base?"."""
        try:
            return self.output().strip()
        except GitError:
            return None


def require_supported_git(version: GitCall) -> None:
    """`version` is a call of `git version`."""
    found = re.search(r"(\d+)\.(\d+)\S*", version.answer() or "")
    if found and (int(found[1]), int(found[2])) < OLDEST_GIT:
        oldest = ".".join(map(str, OLDEST_GIT))
        raise GitError(f"deepreview needs git {oldest} or newer, and the git on PATH is {found[0]}. Upgrade it.")
