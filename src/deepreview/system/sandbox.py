"""What every sandbox offers: it runs one command on one version of the project, and throws away what that wrote."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct, field

from deepreview.system.process import Finished

MEGABYTE = 1_000_000


class SandboxError(Exception):
    """The command never ran. The message is a sentence for the user."""


class Limits(Struct, frozen=True, kw_only=True):
    seconds: float = 120
    memory: int = 2000 * MEGABYTE
    written: int = 1000 * MEGABYTE
    processes: int = 256
    output: int = MEGABYTE

    @property
    def threads(self) -> int:
        return 8 * self.processes


class File(Struct, frozen=True):
    """For a link, `data` is its target."""

    data: bytes
    executable: bool = False
    link: bool = False


class View(Struct, frozen=True, kw_only=True):
    """A version of the project, as its differences from what is on disk. Every path is from the root."""

    root: Path
    # Where there is no overlay, the files are copied and the folders are mounted, read-only.
    own_files: Sequence[str] = ()
    shared_folders: Sequence[str] = ()
    # The shared folders that a package manager filled.
    dependency_folders: Sequence[str] = ()
    # What those lead to outside the project: a linked `node_modules`, and a virtual environment's interpreter.
    outside_folders: Sequence[Path] = ()
    interpreters: Sequence[Path] = ()
    hidden: frozenset[str] = frozenset()
    written: Mapping[str, File] = field(default_factory=dict)
    # An installed copy of the project's own code, and the source that is shown in its place.
    redirected: Mapping[str, str] = field(default_factory=dict)
    # For variables such as PATH: the project's folders that come first.
    search_paths: Mapping[str, Sequence[str]] = field(default_factory=dict)


class Run(Struct, frozen=True):
    """`output` is both streams. `limit` says how the command went past one, as in "ran for more than 120 s"."""

    status: int
    output: str
    limit: str | None = None


class Sandbox(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def limits(self) -> Limits: ...

    @property
    def can_write_dependencies(self) -> bool: ...

    def run(self, view: View, command: Sequence[str]) -> Run:
        """Raises SandboxError or OSError if the command could not be started."""


def launcher(view: View, command: Sequence[str], first: Sequence[str]) -> list[str]:
    """The command behind a shell that starts in the project, runs the lines `first`, and sets the search paths."""
    lines = ["exec 2>&1", *first]
    for variable, folders in view.search_paths.items():
        if folders:
            ours = ":".join('"$PWD"' + shlex.quote(f"/{folder}".rstrip("/")) for folder in folders)
            lines.append(f'export {variable}={ours}"${{{variable}:+:${variable}}}"')
    return ["/bin/sh", "-c", "\n".join([*lines, 'exec "$@"']), "sandbox", *command]


def as_run(finished: Finished, limits: Limits, limit: str | None = None) -> Run:
    if finished.ending == "timed_out":
        limit = f"ran for more than {limits.seconds:g} s"
    elif finished.ending == "flooded":
        limit = f"printed more than {megabytes(limits.output)}"
    return Run(finished.status, finished.stdout + finished.stderr, limit)


def megabytes(size: int) -> str:
    return f"{size / MEGABYTE:,g} MB"
