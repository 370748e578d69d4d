"""Folders of named definitions, a subfolder for each: the project's own, and those that the environment adds."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from deepreview.policy.files import read_policy_file
from deepreview.policy.yaml_file import PolicyError, Value, parse_yaml
from deepreview.problems import Level, Problem
from deepreview.system.tree import OutsideProjectError, Tree


class DefinitionFolder(Struct, frozen=True):
    """A folder outside the project is a tree of its own, which its definitions cannot leave."""

    tree: Tree
    folder: str = ""
    # For a folder outside the project: the variable that names it.
    variable: str | None = None
    # Whether definitions that git does not list count too.
    from_disk: bool = False

    def names(self) -> list[str]:
        start = len(self.folder) + 1 if self.folder else 0
        found = {path[start:].partition("/")[0] for path in self.tree.under(self.folder)}
        if self.from_disk:
            with suppress(FileNotFoundError, NotADirectoryError):
                found.update(os.listdir(self.tree.root / self.folder))
        return sorted(name for name in found if not name.startswith("."))

    def read(self, name: str, stem: str) -> Value | None:
        """The file that defines a name, if there is one. Raises PolicyError."""
        for ending in ("yml", "yaml"):
            path = posixpath.join(self.folder, name, f"{stem}.{ending}")
            if (content := read_policy_file(self.tree, path)) is not None:
                return parse_yaml(content, path)
        return None

    def portable(self, path: str) -> str:
        """A path of this tree as it stands in a prompt or an id: the same on every machine."""
        return f"${self.variable}/{path}" if self.variable else path

    def problem(self, error: PolicyError, level: Level = "error") -> Problem:
        path = str(self.tree.root / error.path) if self.variable else error.path
        return Problem(level, error.message, path, error.line)


def find_definition_folders(
    tree: Tree, folder: str, variable: str, problems: list[Problem], *, from_disk: bool = False
) -> Iterator[DefinitionFolder]:
    """The project's folder, then each one that the variable names."""
    try:
        yield DefinitionFolder(tree, tree.resolve(folder), from_disk=from_disk)
    except OutsideProjectError:
        message = f"The folder is reached by a symlink that leads out of the project. Name it in {variable} instead."
        problems.append(Problem("error", message, folder))
    for written in filter(None, map(str.strip, os.environ.get(variable, "").split(os.pathsep))):
        place = Path(os.path.realpath(tree.root / os.path.expanduser(written)))
        if not os.path.isdir(place):
            problems.append(Problem("warning", f"{variable} names {written}, which is not a folder."))
        elif not os.access(place, os.R_OK | os.X_OK):
            problems.append(Problem("error", f"{variable} names {written}, which cannot be read."))
        else:
            yield _added_shelf(tree, place, variable)


def _added_shelf(project: Tree, place: Path, variable: str) -> DefinitionFolder:
    try:
        return DefinitionFolder(project, project.resolve(str(place)), from_disk=True)
    except OutsideProjectError:
        return DefinitionFolder(Tree(place, {}, open_unlisted=True), variable=variable, from_disk=True)
