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
from msgspec.structs import replace

from deepreview.reviewers.failures import quoted, timed_out
from deepreview.reviewers.protocol import Readiness, Request, ReviewerError
from deepreview.system.process import OUTPUT_CAP, Finished, run_process
from deepreview.text.strings import one_line

T = TypeVar("T")

_QUESTION_SECONDS = 20
_CREDENTIAL_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD|HEADER")
_UNKNOWN_FLAG = re.compile("unknown (option|feature|configuration field)|unexpected argument", re.IGNORECASE)


class Program(NamedTuple):
    """A coding agent's command, the npm package that provides it, how to log in, and its oldest usable version."""

    name: str
    package: str
    login: str
    oldest: str

    @property
    def install(self) -> str:
        return f"Install it with `npm install -g {self.package}`."

    @property
    def update(self) -> str:
        return f"deepreview needs {self.oldest} or later. Update it with `npm install -g {self.package}@latest`."

    def path(self) -> str:
        if found := shutil.which(self.name):
            return os.path.abspath(found)
        raise ReviewerError("unavailable", f"{self.name} is not installed. {self.install}")

    def question(self, *arguments: str, stdin: str = "", env: Mapping[str, str] | None = None) -> Finished:
        """Ask the program about itself, away from any project's settings."""
        with scratch_folder() as folder:
            command, variables = [self.path(), *arguments], {**os.environ, **(env or {})}
            finished = run_process(command, cwd=folder, timeout=_QUESTION_SECONDS, stdin=stdin, env=variables)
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
        if _numbers(version[0]) < _numbers(self.oldest):
            return Readiness(False, f"version {version[0]} is too old to be isolated", self.update)
        if (login := find_login()) is None:
            return Readiness(False, f"version {version[0]}, not logged in", self.login)
        return Readiness(True, f"version {version[0]}, {login}")

    def crash(self, finished: Finished) -> ReviewerError:
        """The error for a run that ended without a result of the program's own."""
        if _UNKNOWN_FLAG.search(finished.stderr):
            update = f"This version of {self.name} cannot be isolated. {self.update}"
            return ReviewerError("unavailable", f"{exit_message(finished)} {update}")
        return ReviewerError("failed", exit_message(finished))


def _numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]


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
    users_env: Mapping[str, str] | None = None,
    should_stop: Callable[[bytes], bool] | None = None,
) -> Finished:
    """Give the prompt to a program, which exits or is stopped by `should_stop`.

    `env` adds to our environment. So does `users_env`, which is from the user's settings and may hold credentials.
    """
    request.trace("command", shlex.join([*(f"{name}={value}" for name, value in (env or {}).items()), *command]))
    try:
        finished = run_process(
            command,
            cwd=cwd or request.tree.root,
            timeout=request.timeout,
            stdin=request.prompt,
            env={**os.environ, **(users_env or {}), **(env or {})},
            should_stop=should_stop,
        )
    except OSError as error:
        lasting = isinstance(error, FileNotFoundError | PermissionError | NotADirectoryError)
        message = f"Could not start {one_line(command[0])}: {error.strerror}."
        raise ReviewerError("unavailable" if lasting else "failed", message) from None
    stdout, stderr = (_without_values(output, users_env or {}) for output in (finished.stdout, finished.stderr))
    request.trace("output", "\n".join(filter(None, (stdout, stderr))))
    if finished.ending == "timed_out":
        raise timed_out(request)
    if finished.ending == "flooded":
        raise ReviewerError("failed", f"It wrote more than {OUTPUT_CAP // 1_000_000} MB and was stopped.")
    # A server's error may repeat the key. An answer is left as it is, since a dummy key may be a common word.
    return finished if finished.ok else replace(finished, stdout=stdout, stderr=stderr)


def _without_values(output: str, variables: Mapping[str, str]) -> str:
    for name, value in variables.items():
        if len(value) >= 8 and _CREDENTIAL_NAME.search(name):
            output = output.replace(value, f"[{name} hidden]")
    return output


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
