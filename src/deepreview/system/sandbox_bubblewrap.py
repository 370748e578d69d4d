"""The sandbox on Linux. With an overlay nothing is copied; without one, only the project's own files are."""

import os
import platform
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from deepreview.system.process import run_process
from deepreview.system.sandbox import Limits, Run, SandboxError, View, as_run, launcher
from deepreview.system.sandbox_files import lies_beneath, shared_folders, write_copy, write_layer
from deepreview.system.sandbox_toolchains import Toolchains
from deepreview.system.sandbox_watch import MARKER, Watch
from deepreview.text.strings import one_line

_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session"),
    *("--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev", "--dir", "/tmp", "--dir", "/var/tmp"),
)
# Bubblewrap reports on a descriptor, which a shell opens for it.
_WITH_STATUS_FILE = ("/bin/sh", "-c", 'exec "$@" 3>"$0"')
_BYTES_PER_COPIED_FILE = 8192


class Bubblewrap(Struct, frozen=True, kw_only=True):
    program: str
    version: str
    overlay: bool
    # Whether it can keep a script from making namespaces of its own, and so from mounting what we do not watch.
    can_disable_namespaces: bool
    scratch_folder: str
    toolchains: Toolchains
    limits: Limits

    @property
    def name(self) -> str:
        return f"{self.version}, {'with an overlay' if self.overlay else 'on a copy of the project'}"

    @property
    def can_write_dependencies(self) -> bool:
        return self.overlay

    def run(self, view: View, command: Sequence[str]) -> Run:
        with tempfile.TemporaryDirectory(prefix="deepreview-proof-", dir=self.scratch_folder) as name:
            scratch, root, home = Path(name), str(view.root), str(self.toolchains.home.resolve())
            arguments = [*_ISOLATION, *self._machine(view, scratch / "etc")]
            writable, copied, first = ["/", "/dev"], 0, self._last_resorts()
            if self.toolchains.shows(home):
                # It lies inside a folder of the system's, as /usr/home does.
                arguments += ["--tmpfs", home]
                writable.append(home)
            if self.overlay:
                write_layer(view, scratch / "files")
                arguments += ["--overlay-src", root, "--overlay-src", f"{scratch}/files", "--tmp-overlay", root]
            else:
                copied = write_copy(view, scratch / "files") + _BYTES_PER_COPIED_FILE * len(view.own_files)
                arguments += _copied_project(view, scratch / "files")
                writable.append(root)
                # Into memory, where what the script writes is counted.
                first.append(f"cp -a {MARKER}-files/. . || exit")
            arguments += ["--chdir", root, "--", *launcher(view, command, first)]
            return self._start(scratch, arguments, writable, copied)

    def _start(self, scratch: Path, arguments: list[str], writable: list[str], copied: int) -> Run:
        status_file = scratch / "status"
        command = [*_WITH_STATUS_FILE, str(status_file), self.program, "--json-status-fd", "3", *arguments]
        # Not through --setenv: the sandbox's first process is bubblewrap, and a script can read its environment.
        env = {"HOME": str(self.toolchains.home), "LANG": "C.UTF-8", "NO_COLOR": "1", **self.toolchains.variables}
        with Watch(status_file, writable, self.limits, copied) as watch:
            finished = run_process(
                command, cwd=scratch, env=env, timeout=self.limits.seconds, output_cap=self.limits.output
            )
        run = as_run(finished, self.limits, watch.limit)
        if not run.limit and '"exit-code"' not in status_file.read_text():
            raise SandboxError(one_line(finished.stderr, 300) or "The sandbox was killed.")
        return run

    def _machine(self, view: View, etc: Path) -> list[str]:
        toolchains = self.toolchains.extended(view.outside_folders, view.interpreters)
        arguments = ["--disable-userns"] if self.can_disable_namespaces else []
        for path in toolchains.mounts:
            arguments += ["--ro-bind", path, path]
        links = toolchains.links
        for path, target in links.items():
            arguments += ["--symlink", target, path]
        home = str(self.toolchains.home)
        if home not in links and not lies_beneath(home, links):
            arguments += ["--dir", home]
        etc.mkdir()
        (etc / "hosts").write_text("127.0.0.1 localhost sandbox\n::1 localhost\n")
        (etc / "passwd").write_bytes(os.fsencode(f"user:x:{os.getuid()}:{os.getgid()}::{home}:/bin/sh\n"))
        (etc / "group").write_text(f"user:x:{os.getgid()}:\n")
        for name in ("hosts", "passwd", "group"):
            arguments += ["--symlink", f"{MARKER}/{name}", f"/etc/{name}"]
        return [*arguments, "--ro-bind", str(etc), MARKER]

    def _last_resorts(self) -> list[str]:
        """Shell lines for limits that the kernel holds. They lie beyond ours, for when the watch is too slow."""
        lines = ["ulimit -c 0", f"ulimit -f {2 * self.limits.written // 512}", "echo 1000 >/proc/self/oom_score_adj"]
        # Older kernels count the user's processes on the whole machine. Bash calls this limit -u, and dash -p.
        if tuple(map(int, re.findall(r"\d+", platform.release())[:2])) >= (5, 14):
            lines.append(f"ulimit -u {2 * self.limits.threads} || ulimit -p {2 * self.limits.threads}")
        return [f"{{ {'; '.join(lines)}; }} 2>/dev/null"]


def _copied_project(view: View, copy: Path) -> list[str]:
    arguments = ["--ro-bind", str(copy), f"{MARKER}-files", "--tmpfs", str(view.root)]
    shared = set(shared_folders(view, copy))
    for folder in shared:
        arguments += ["--ro-bind", str(view.root / folder), str(view.root / folder)]
    for path in view.hidden:
        if lies_beneath(path, shared) and not lies_beneath(path, view.hidden):
            place = view.root / path
            cover = ["--tmpfs", str(place), "--remount-ro"] if place.is_dir() else ["--ro-bind", os.devnull]
            arguments += [*cover, str(place)]
    for installed, source in view.redirected.items():
        if (copy / source).exists() and not (copy / source).is_symlink():
            arguments += ["--ro-bind", str(copy / source), str(view.root / installed)]
    return arguments
