"""Runs a reviewer that is a program, and puts the ways in which any program can fail into words."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

import msgspec

from deepreview.reviewers.failures import quoted, timed_out
from deepreview.reviewers.protocol import Readiness, Request, ReviewerError
from deepreview.system.process import OUTPUT_CAP, Finished, run_process
from deepreview.text.strings import one_line

T = TypeVar("T")

_QUESTION_SECONDS = 20
_UNKNOWN_FLAG = re.compile("unknown (option|feature|configuration field)|unexpected argument", re.IGNORECASE)


class Program(NamedTuple):
    """A coding agent's command, the npm package that provides it, and how to log in."""

    name: str
    package: str
    login: str

    @property
    def install(self) -> str:
        return f"Install it with `npm install -g {self.package}`."

    def path(self) -> str:
        if found := shutil.which(self.name):
            return os.path.abspath(found)
        raise ReviewerError("unavailable", f"{self.name} is not installed. {self.install}")

    def question(self, *arguments: str) -> Finished:
        """Ask the program about itself, away from any project's settings."""
        with scratch_folder() as folder:
            finished = run_process([self.path(), *arguments], cwd=folder, timeout=_QUESTION_SECONDS)
        if finished.ending != "exited":
            raise ReviewerError("failed", f"`{self.name} {' '.join(arguments)}` gave no answer.")
        return finished

    def readiness(self, find_login: Callable[[], str | None]) -> Readiness:
        """`find_login` names the login that the program would use, if it has one."""
        if not shutil.which(self.name):
            return Readiness(False, "not installed", self.install)
        version = re.search(r"\d+\.\d+\.\d+", self.question("--version").stdout)
        if version is None:
            return Readiness(False, "installed, but it does not start", self.install)
        if (login := find_login()) is None:
            return Readiness(False, f"version {version[0]}, not logged in", self.login)
        return Readiness(True, f"version {version[0]}, {login}")

    def crash(self, finished: Finished) -> ReviewerError:
        """The error for a run that ended without a result of the program's own."""
        if _UNKNOWN_FLAG.search(finished.stderr):
            update = f"This version of {self.name} cannot be isolated; docs/reviewers.md names the tested one."
            return ReviewerError("unavailable", f"{exit_message(finished)} {update}")
        return ReviewerError("failed", exit_message(finished))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """An empty folder for one run. Whatever the system refuses during that run fails only that run."""
    try:
        with TemporaryDirectory(prefix="deepreview-", ignore_cleanup_errors=True) as folder:
            yield Path(folder).resolve()
    except OSError as error:
        raise ReviewerError("failed", f"It could not be run: {quoted(str(error))}") from None


def run_reviewer(
    command: Sequence[str],
    request: Request,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    should_stop: Callable[[bytes], bool] | None = None,
) -> Finished:
    """Give the prompt to a program, which exits or is stopped by `should_stop`. `env` adds to our environment."""
    request.trace("command", shlex.join([*(f"{name}={value}" for name, value in (env or {}).items()), *command]))
    try:
        finished = run_process(
            command,
            cwd=cwd or request.tree.root,
            timeout=request.timeout,
            stdin=request.prompt,
            env={**os.environ, **(env or {})},
            should_stop=should_stop,
        )
    except OSError as error:
        lasting = isinstance(error, FileNotFoundError | PermissionError | NotADirectoryError)
        message = f"Could not start {one_line(command[0])}: {error.strerror}."
        raise ReviewerError("unavailable" if lasting else "failed", message) from None
    request.trace("output", "\n".join(filter(None, (finished.stdout, finished.stderr))))
    if finished.ending == "timed_out":
        raise timed_out(request)
    if finished.ending == "flooded":
        raise ReviewerError("failed", f"It wrote more than {OUTPUT_CAP // 1_000_000} MB and was stopped.")
    return finished


def json_lines(output: str, shape: type[T]) -> list[T]:
    """The lines of a program's output that are JSON of this shape."""
    found = []
    for line in output.split("\n"):
        with suppress(msgspec.DecodeError):
            found.append(msgspec.json.decode(line, type=shape))
    return found


def exit_message(finished: Finished) -> str:
    how = f"was ended by signal {-finished.status}" if finished.status < 0 else f"exited with status {finished.status}"
    lines = (finished.stderr.strip() or finished.stdout.strip()).splitlines()
    errors = [line for line in lines if line.lower().startswith("error")]
    return f"It {how}: {quoted(' '.join((errors or lines)[-3:]))}" if lines else f"It {how}."
