"""Sorts what is in the project's folder into what a script may see and what it may not. Done once in a review."""

import os
import posixpath
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from deepreview.system.sandbox_files import folders_above
from deepreview.system.tree import Tree
from deepreview.text.secrets import may_hold_secret

_DEPENDENCY_FOLDERS = {
    *("node_modules", "bower_components", ".yarn", ".pnpm-store", "vendor", "deps", "Pods", "__pypackages__", ".pixi"),
}
_BUILD_FOLDERS = {
    *("dist", "build", "_build", "out", "target", "bin", "obj", "esm", "cjs"),
    *(".next", ".nuxt", ".output", ".svelte-kit", ".tox", ".nox"),
}
# Version control, and our own prompts and reports.
_NEVER_SHOWN = {".git", ".hg", ".svn", ".jj"}
_OUR_OWN = {".deepwork/tmp", ".deep-review/reports", ".deep-review/cache"}
_BUILT_ENDINGS = (".js", ".mjs", ".cjs", ".pyc", ".class", ".jar", ".o", ".a", ".wasm")
_NATIVE_ENDINGS = (".so", ".node", ".dylib")
_SNIFFED_BYTES = 20_000


class Survey:
    """`listed` are the files that git lists, on disk or under review. `edited` are those of the change."""

    def __init__(self, tree: Tree, listed: Collection[str], edited: Collection[str], kept: Sequence[Path]) -> None:
        self.own_files: list[str] = []
        self.shared_folders: list[str] = []
        self.dependency_folders: list[str] = []
        self.environments: list[str] = []
        self.outside_folders: list[Path] = []
        # Secrets and version control; and built copies of the project's code, which may be of another version.
        self.private: set[str] = set()
        self.built: set[str] = set()
        self._tree, self._root = tree, tree.root
        self._listed, self._edited, self._kept = listed, edited, kept
        self._edited_stems = {_stem(path) for path in edited} - {"", "index", "main", "__init__"}
        self._listed_folders = set(map(posixpath.dirname, listed))
        for folder in list(self._listed_folders):
            self._listed_folders.update(folders_above(folder))
        ahead = [""]
        while ahead:
            ahead += self._sort_entries(ahead.pop())

    def _sort_entries(self, folder: str) -> list[str]:
        """Returns the folders in it that hold listed files."""
        entries = self._entries(folder)
        further: list[str] = []
        unlisted_files: list[str] = []
        for path, entry in entries:
            if self._is_private(path, entry):
                self.private.add(path)
            elif not entry.is_dir(follow_symlinks=False):
                (self.own_files if path in self._listed else unlisted_files).append(path)
                if entry.is_symlink():
                    self._note_linked_dependencies(path)
            elif path in self._listed_folders:
                self._note_dependencies(path)
                further.append(path)
            elif entry.name != "__pycache__":
                self._sort_unlisted_folder(path)
        if unlisted_files:
            sources = {path for path, _ in entries if path in self._listed}
            for path in unlisted_files:
                if self._is_built_from(path, sources):
                    self.built.add(path)
                else:
                    self.own_files.append(path)
        return further

    def _sort_unlisted_folder(self, folder: str) -> None:
        is_submodule = os.path.isfile(f"{self._root}/{folder}/.git")
        wanted = self._note_dependencies(folder) or is_submodule or self._root / folder in self._kept
        if not wanted and posixpath.basename(folder) in _BUILD_FOLDERS:
            self.built.add(folder)
            return
        # A repository of dotfiles: what it ignores is the rest of the home folder.
        if not wanted and Path(os.path.expanduser("~")).resolve().is_relative_to(self._root):
            self.private.add(folder)
            return
        private = []
        ahead = [folder]
        while ahead:
            for path, entry in self._entries(ahead.pop()):
                if self._is_private(path, entry):
                    private.append(path)
                elif entry.is_dir(follow_symlinks=False):
                    ahead.append(path)
                elif not wanted and self._is_copy_of_edited(path):
                    self.built.add(folder)
                    return
        self.private.update(private)
        self.shared_folders.append(folder)

    def _note_dependencies(self, folder: str) -> bool:
        is_environment = _is_environment(f"{self._root}/{folder}")
        if is_environment:
            self.environments.append(folder)
        if is_environment or posixpath.basename(folder) in _DEPENDENCY_FOLDERS:
            self.dependency_folders.append(folder)
            return True
        return False

    def _note_linked_dependencies(self, link: str) -> None:
        """Work trees often share theirs. The target must be such a folder itself, as a change can plant a link."""
        target = Path(os.path.realpath(self._root / link))
        if (target.name == "node_modules" or _is_environment(str(target))) and self._note_dependencies(link):
            self.outside_folders.append(target)

    def _is_private(self, path: str, entry: os.DirEntry[str]) -> bool:
        if entry.name in _NEVER_SHOWN or path in _OUR_OWN:
            return True
        # A link leads to a place that is judged by itself.
        if entry.is_symlink() or entry.is_dir():
            return False
        # A socket is a way out.
        if not entry.is_file():
            return True
        return self._tree.holds_secrets(path, _opening(entry.path) if may_hold_secret(path) else b"")

    def _is_built_from(self, path: str, sources: set[str]) -> bool:
        """Whether an ignored file is the output of a listed one beside it, as a.js is of a.ts."""
        if "." not in posixpath.basename(path):
            return _opening(f"{self._root}/{path}").startswith(b"\x7fELF")
        if not path.endswith((*_BUILT_ENDINGS, *_NATIVE_ENDINGS)):
            return False
        namesakes = [source for source in sources if _stem(source) == _stem(path)]
        if path.endswith(_NATIVE_ENDINGS):
            # A package cannot be imported without its extension, so that stays unless it can be out of date.
            return any(source.endswith(".py") or source in self._edited for source in namesakes)
        return bool(namesakes)

    def _is_copy_of_edited(self, path: str) -> bool:
        is_code = path.endswith((".py", ".ts", ".sh", ".rb", ".php", *_BUILT_ENDINGS, *_NATIVE_ENDINGS))
        return is_code and _stem(path) in self._edited_stems

    def _entries(self, folder: str) -> list[tuple[str, os.DirEntry[str]]]:
        prefix = f"{folder}/" if folder else ""
        with suppress(OSError), os.scandir(f"{self._root}/{folder}") as entries:
            return [(prefix + entry.name, entry) for entry in entries]
        return []


def _is_environment(place: str) -> bool:
    return os.path.isfile(f"{place}/pyvenv.cfg") or os.path.isdir(f"{place}/conda-meta")


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _opening(place: str) -> bytes:
    with suppress(OSError), open(os.open(place, os.O_RDONLY | os.O_NOFOLLOW), "rb", buffering=0) as file:
        return file.read(_SNIFFED_BYTES)
    return b""
