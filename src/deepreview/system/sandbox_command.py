"""The user's own sandbox, from `sandbox_command`: a command that is put in front of the script's."""

import math
import os
import re
import secrets
import tempfile
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from deepreview.system.process import run_process
from deepreview.system.sandbox import Limits, Run, SandboxError, View, as_run, launcher
from deepreview.system.sandbox_files import lies_beneath, shared_folders, write_copy
from deepreview.text.strings import one_line

# What a container program needs to find its engine.
_FOR_THE_ENGINE = ("DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "CONTAINER_HOST", "XDG_RUNTIME_DIR")
_EACH_FOLDER = "{folder}"


class CommandSandbox(Struct, frozen=True, kw_only=True):
    command: Sequence[str]
    more_folders: Sequence[Path]
    limits: Limits

    @property
    def name(self) -> str:
        return f"sandbox_command ({self.command[0]})"

    @property
    def can_write_dependencies(self) -> bool:
        return False

    def run(self, view: View, command: Sequence[str]) -> Run:
        # A container may leave files that belong to another user.
        with tempfile.TemporaryDirectory(prefix="deepreview-proof-", ignore_cleanup_errors=True) as name:
            copy = Path(name).resolve() / "project"
            write_copy(view, copy)
            mounted = any(_EACH_FOLDER in word for word in self.command)
            folders = _folders_to_share(view, copy)
            for folder in folders:
                if mounted:
                    (copy / folder).mkdir(exist_ok=True)
                elif not (copy / folder).exists():
                    (copy / folder).symlink_to(view.root / folder)
            # Tells a script that failed from a sandbox that never started it.
            started = f"started-{secrets.token_hex(8)}"
            first = [f"echo {started}", f"unset {' '.join(_FOR_THE_ENGINE)}", 'export HOME="$PWD/.home" NO_COLOR=1']
            (copy / ".home").mkdir(exist_ok=True)
            inside = [view.root / folder for folder in folders]
            outside = [folder for folder in self.more_folders if not folder.is_relative_to(view.root)]
            words = self._filled_in(view.root, copy, [*inside, *view.outside_folders, *outside])
            env = {name: os.environ[name] for name in ("PATH", "HOME", "LANG", *_FOR_THE_ENGINE) if name in os.environ}
            finished = run_process(
                [*words, *launcher(view, command, first)],
                cwd=copy,
                env=env,
                timeout=self.limits.seconds,
                output_cap=self.limits.output,
            )
        run = as_run(finished, self.limits)
        _, found, output = run.output.partition(f"{started}\n")
        if not found:
            raise SandboxError(one_line(run.output, 300) or "It did not run the command that it was given.")
        return Run(run.status, output, run.limit)

    def _filled_in(self, root: Path, copy: Path, folders: Sequence[Path]) -> list[str]:
        """A word with {folder} in it is repeated for each folder."""
        values = {"{copy}": str(copy), "{project}": str(root), "{seconds}": str(math.ceil(self.limits.seconds) + 1)}
        words = []
        for word in self.command:
            for folder in folders if _EACH_FOLDER in word else [root]:
                values[_EACH_FOLDER] = str(folder)
                words.append(re.sub(r"\{\w+\}", lambda name: values.get(name[0], name[0]), word))
        return words


def _folders_to_share(view: View, copy: Path) -> list[str]:
    """Nothing inside a folder can be hidden here. So one that holds a secret is left out, unless it is third-party."""
    folders = []
    for folder in shared_folders(view, copy):
        if folder in view.dependency_folders or not any(lies_beneath(path, {folder}) for path in view.hidden):
            folders.append(folder)
    return folders
