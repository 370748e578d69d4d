"""The parts of this machine that a script sees, read-only: programs and their libraries, and no settings."""

import copy
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from deepreview.system.sandbox_files import lies_beneath

PROGRAMS = (
    *("python", "python3", "node", "deno", "bun", "go", "cargo", "rustc", "java", "dotnet", "ruby", "php", "perl"),
    *("bash", "cc", "c++", "make", "cmake", "git"),
)
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/home/linuxbrew/.linuxbrew/Cellar")
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
# The rest of /etc holds credentials: root can read them all, and anyone can read a pip.conf.
_IN_ETC = (
    *("alternatives", "ld.so.*", "localtime", "os-release", "mime.types", "protocols", "services", "fonts"),
    *("ssl/certs", "ssl/openssl.cnf", "pki/ca-trust", "crypto-policies", "java*", "php*", "perl", "python3*"),
)
# What stands beside the `bin` of a toolchain. Not `etc`, where npm keeps its token.
_BESIDE_BIN = ("lib", "lib64", "libexec", "include", "share", "pyvenv.cfg", "*-linux-gnu", "conf", "release", "jmods")
_BESIDE_GO = ("pkg", "src", "go.env", "VERSION")
# Toolchains and downloaded packages: the variable that moves their folder, its usual place, and the parts to show.
_PACKAGE_FOLDERS = (
    ("RUSTUP_HOME", ".rustup", ("toolchains", "settings.toml")),
    ("CARGO_HOME", ".cargo", ("registry", "git")),
    ("GOPATH", "go", ("pkg/mod",)),
    ("GOMODCACHE", "go/pkg/mod", ("",)),
    ("VOLTA_HOME", ".volta", ("tools",)),
    ("", ".m2", ("repository",)),
)
_MAX_LINK_HOPS = 20


class Toolchains:
    """`mounts` are shown at their own paths, and `links` are made anew, as the way to them."""

    def __init__(self, root: Path, more: Sequence[Path]) -> None:
        self.home = Path(os.path.expanduser("~"))
        self._root = root
        self._mounts: set[str] = set()
        self._links: dict[str, str] = {}
        self.variables: dict[str, str] = {}
        for name in _SYSTEM:
            self._show(Path(name))
        for pattern in _IN_ETC:
            self._show_matches(Path("/etc"), pattern)
        folders = [Path(os.path.normpath(name)) for name in os.get_exec_path() if os.path.isabs(name)]
        for folder in folders:
            self._show_programs_in(folder)
        for program in filter(None, map(shutil.which, PROGRAMS)):
            self._show_program(Path(program).absolute())
        self._show_packages()
        for folder in more:
            self._show(folder)
        self.variables["PATH"] = ":".join(dict.fromkeys([*map(str, filter(Path.is_dir, folders)), *_SYSTEM_PATH]))

    @property
    def mounts(self) -> list[str]:
        return sorted(path for path in self._mounts if not lies_beneath(path, self._mounts))

    @property
    def links(self) -> dict[str, str]:
        return {path: target for path, target in self._links.items() if not self.shows(path)}

    def shows(self, path: str) -> bool:
        return path in self._mounts or lies_beneath(path, self._mounts)

    def extended(self, folders: Sequence[Path], programs: Sequence[Path]) -> "Toolchains":
        more = copy.copy(self)
        more._mounts, more._links = set(self._mounts), dict(self._links)
        for folder in folders:
            more._show(folder)
        for program in programs:
            more._show_program(program)
        return more

    def _show_program(self, program: Path) -> None:
        """Follows a program through its links to where it is installed."""
        installed = self._follow(program)
        if installed and installed.is_file() and os.access(installed, os.X_OK):
            self._show(installed)
            if installed.parent.name == "bin":
                self._show_programs_in(installed.parent)

    def _show_programs_in(self, folder: Path) -> None:
        real = self._follow(folder)
        if real is None or self.shows(str(real.parent)):
            return
        self._show(real)
        prefix = real.parent
        if real.name == "shims":
            # A version manager: the shim starts it, and it starts one of the versions that it keeps.
            self._show(prefix)
        elif real.name == "bin" and prefix == self.home.resolve() / ".local":
            self._show(prefix / "lib")
        elif real.name == "bin" and not self.home.resolve().is_relative_to(prefix):
            for pattern in (*_BESIDE_BIN, *(_BESIDE_GO if (prefix / "go.env").exists() else ())):
                self._show_matches(prefix, pattern)

    def _show_packages(self) -> None:
        for variable, usual, parts in _PACKAGE_FOLDERS:
            chosen = os.environ.get(variable, "")
            if os.path.isabs(chosen):
                self.variables[variable] = chosen
            for part in parts:
                self._show(Path(self.variables.get(variable, self.home / usual)) / part)

    def _show_matches(self, folder: Path, pattern: str) -> None:
        for path in folder.glob(pattern):
            self._show(path)

    def _show(self, path: Path) -> None:
        """Never the home folder or the project, of which a script may see only parts."""
        real = self._follow(path)
        if real is None or real.is_relative_to(self._root):
            return
        holds_private = self.home.resolve().is_relative_to(real) or self._root.is_relative_to(real)
        if not holds_private or str(real) in _SYSTEM:
            self._mounts.add(str(real))

    def _follow(self, path: Path) -> Path | None:
        """The real path, if it exists. Each link on the way is noted."""
        if not os.path.exists(path):
            return None
        for link in _links_on_the_way(path):
            if not link.is_relative_to(self._root):
                self._links[str(link)] = os.readlink(link)
        return path.resolve()


def _links_on_the_way(path: Path, hops: int = 0) -> Iterator[Path]:
    for step in (*reversed(path.parents), path):
        if step.is_symlink() and hops < _MAX_LINK_HOPS:
            link = step.parent.resolve() / step.name
            yield link
            yield from _links_on_the_way(link.parent / os.readlink(link), hops + 1)
