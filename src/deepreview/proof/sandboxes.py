"""Finds a sandbox that works for a project, by trying it."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from deepreview.policy.config import ConfigFile, user_config_path
from deepreview.reviewers.protocol import Readiness
from deepreview.system.process import run_process
from deepreview.system.sandbox import File, Limits, Sandbox, SandboxError, View
from deepreview.system.sandbox_bubblewrap import Bubblewrap
from deepreview.system.sandbox_command import CommandSandbox
from deepreview.system.sandbox_toolchains import Toolchains
from deepreview.text.strings import one_line

_PROBE = "deepreview-probe"
_SECONDS_FOR_HELP = 10


class NoSandboxError(Exception):
    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause} {remedy}")
        self.cause, self.remedy = cause, remedy


def find_sandbox(root: Path, config: ConfigFile, limits: Limits | None = None) -> Sandbox:
    """Raises NoSandboxError."""
    limits = limits or Limits(seconds=min(Limits().seconds, config.timeout))
    folders = folders_to_add(config)
    if config.sandbox_command:
        sandbox = CommandSandbox(command=config.sandbox_command, more_folders=folders, limits=limits)
        if fault := _fault(sandbox, root):
            raise NoSandboxError(f"sandbox_command does not work: {fault}", f"Correct it in {user_config_path()}.")
        return sandbox
    program = shutil.which("bwrap")
    if not program:
        raise NoSandboxError("There is no sandbox: bubblewrap (bwrap) is not on PATH.", _how_to_get_one())
    fault = None
    for candidate in _ways_to_use(os.path.abspath(program), root, Toolchains(root, folders), limits):
        if not (fault := _fault(candidate, root)):
            return candidate
    raise NoSandboxError(
        f"The sandbox does not start: {fault or 'there is no temporary folder outside the project.'}",
        "Bubblewrap needs user namespaces. On Ubuntu 24.04 and later, give it an AppArmor profile that allows them; "
        f"in a container, allow them there. Or name another sandbox under sandbox_command in {user_config_path()}.",
    )


def sandbox_readiness(root: Path, config: ConfigFile) -> Readiness:
    """For `doctor`: whether proofs can run."""
    try:
        return Readiness(True, find_sandbox(root, config).name)
    except NoSandboxError as error:
        return Readiness(False, error.cause, error.remedy)


def _how_to_get_one() -> str:
    own = f"a container under sandbox_command in {user_config_path()}."
    if sys.platform == "linux":
        return f"Install the package bubblewrap (apt, dnf, pacman or conda-forge), or name {own}"
    return f"It runs only on Linux. Name {own}"


def folders_to_add(config: ConfigFile) -> list[Path]:
    folders = [Path(os.path.normpath(os.path.expanduser(name))) for name in config.sandbox_paths]
    for name, folder in zip(config.sandbox_paths, folders, strict=True):
        if not folder.is_absolute() or not folder.exists():
            fault = "does not exist" if folder.is_absolute() else "starts with neither / nor ~"
            raise NoSandboxError(
                f"The sandbox cannot show '{one_line(name, 200)}', which {fault}.",
                f"Correct sandbox_paths in {user_config_path()}.",
            )
    return folders


def _ways_to_use(program: str, root: Path, toolchains: Toolchains, limits: Limits) -> Iterator[Bubblewrap]:
    """Best first. An overlay also needs the kernel's consent, and a temporary folder that is not itself on one."""
    options = _says(program, "--help")
    version = one_line(_says(program, "--version"), 40)
    usable = [name for name in (tempfile.gettempdir(), "/dev/shm") if not Path(name).resolve().is_relative_to(root)]
    ways = [(True, folder) for folder in usable if "--tmp-overlay" in options]
    for overlay, folder in (*ways, *((False, folder) for folder in usable[:1])):
        yield Bubblewrap(
            program=program,
            version=version,
            overlay=overlay,
            can_disable_namespaces="--disable-userns" in options,
            scratch_folder=os.path.realpath(folder),
            toolchains=toolchains,
            limits=limits,
        )


def _says(program: str, option: str) -> str:
    try:
        return run_process([program, option], cwd=Path("/"), timeout=_SECONDS_FOR_HELP).stdout
    except OSError:
        return ""


def _fault(sandbox: Sandbox, root: Path) -> str | None:
    """Whether a file that we add is seen, one that we hide is not, and an exit status comes back."""
    view = View(root=root, hidden=frozenset({".git"}), written={_PROBE: File(b"test -e .git || exit 7\n")})
    try:
        run = sandbox.run(view, ["/bin/sh", _PROBE])
    except (SandboxError, OSError) as error:
        return f"{str(error).rstrip('.')}."
    if run.status != 7:
        said = one_line(run.output, 300) or "it printed nothing"
        return f"a test script in the project's copy should have exited 7, and exited {run.status} ({said})."
    return None
