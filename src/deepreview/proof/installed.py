"""Keeps an installed copy of the project from being run in place of its source."""

import json
import posixpath
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from deepreview.system.sandbox_files import folders_above
from deepreview.system.tree import Tree

_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_PYTHON_SOURCE_FOLDERS = ("", "src", "lib", "python")


def folders_of(edited: Iterable[str]) -> list[str]:
    """The folders above the edited files, deepest first, and last the root."""
    above = {folder for path in edited for folder in folders_above(path)}
    return [*sorted(above, key=lambda folder: (-folder.count("/"), folder)), ""]


def python_modules(tree: Tree, folders: Sequence[str]) -> dict[str, str]:
    """The top-level packages and modules of the Python projects in those folders, by file name."""
    modules: dict[str, str] = {}
    for folder in folders:
        if any(posixpath.join(folder, name) in tree for name in _PYTHON_MANIFESTS):
            for name in _PYTHON_SOURCE_FOLDERS:
                for path in _modules_in(tree, posixpath.join(folder, name).rstrip("/")):
                    modules.setdefault(posixpath.basename(path), path)
    return modules


def _modules_in(tree: Tree, folder: str) -> Iterator[str]:
    if folder and f"{folder}/__init__.py" in tree:
        return
    for path in tree.under(folder):
        module = path.removesuffix("/__init__.py")
        if path.endswith(".py") and posixpath.dirname(module) == folder:
            yield module


def python_path(modules: dict[str, str]) -> list[str]:
    """The folders that go before whatever is installed. Not one that would hide part of the standard library."""
    folders = dict.fromkeys(map(posixpath.dirname, modules.values()), True)
    for name, path in modules.items():
        if name.removesuffix(".py") in sys.stdlib_module_names:
            folders[posixpath.dirname(path)] = False
    return [folder for folder, harmless in folders.items() if harmless]


def site_packages(environment: Path) -> list[Path]:
    return sorted(folder for folder in environment.glob("lib/*/site-packages") if not folder.parent.is_symlink())


def python_copies(root: Path, modules: dict[str, str], environments: Sequence[str]) -> dict[str, str]:
    """From each copy that `pip install .` made to its source."""
    copies = {}
    for environment in environments:
        for folder in site_packages(root / environment):
            for name, source in modules.items():
                if _is_real(folder / name):
                    copies[(folder / name).relative_to(root).as_posix()] = source
    return copies


def node_copies(tree: Tree, folders: Sequence[str], dependency_folders: Sequence[str]) -> dict[str, str]:
    """From each copy that a `file:` dependency made to its source. A workspace's link already leads there."""
    copies = {}
    for folder in filter(None, folders):
        name = read_manifest(tree, f"{folder}/package.json").get("name")
        for installed in dependency_folders:
            if installed.endswith("node_modules") and isinstance(name, str) and name.strip("./"):
                path = posixpath.normpath(f"{installed}/{name}")
                if path.startswith(f"{installed}/") and _is_real(tree.root / path):
                    copies[path] = folder
    return copies


def read_manifest(tree: Tree, path: str) -> dict[str, object]:
    blob = tree.blob(path) if path in tree else None
    try:
        manifest = json.loads(blob.data) if blob else None
    except (ValueError, RecursionError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def _is_real(place: Path) -> bool:
    try:
        return place.resolve(strict=True) == place
    except (OSError, ValueError, RuntimeError):
        return False
