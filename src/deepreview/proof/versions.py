"""The versions of the project that a script runs on. The reviewed text is the truth, whatever is on disk."""

import os
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from deepreview.change.collect import Project
from deepreview.model.change import Change
from deepreview.model.options import Options
from deepreview.proof.installed import folders_of, node_copies, python_copies, python_modules, python_path
from deepreview.proof.survey import Survey
from deepreview.system.blob import Blob
from deepreview.system.git_call import GitError
from deepreview.system.sandbox import File, SandboxError, View
from deepreview.system.sandbox_files import folders_above, lies_beneath

# None for a file that is removed.
Edits = Mapping[str, File | None]


class Versions:
    def __init__(self, change: Change, kept: Sequence[Path] = ()) -> None:
        self.change = change
        self._files = (*change.files, *change.unnamed, *change.withheld)
        tree = change.tree
        self._on_disk = tree if tree.is_working_tree else Project(Options(folder=change.root)).policy_tree
        edited = {file.path for file in self._files}
        self.survey = Survey(self._on_disk, self._on_disk.entries.keys() | tree.entries.keys(), edited, kept)
        # Of a monorepo's packages and environments, those around the edits come first.
        self.folders = folders_of(edited)
        self.reviewed = self.edited(self._as_on_disk(), self._reviewed_edits())

    @cached_property
    def base(self) -> View:
        edits: dict[str, File | None] = dict.fromkeys(file.path for file in self._files)
        for file in self._files:
            if file.old:
                path = file.renamed_from or file.path
                edits[path] = self._file(file.old, f"{self.change.scope.base}:{path}")
        return self.edited(self.reviewed, edits)

    def edited(self, view: View, edits: Edits) -> View:
        written, removed = dict(view.written), set()
        for path, file in edits.items():
            if file is None or self._on_disk.holds_secrets(path, file.data):
                written.pop(path, None)
                removed.add(path)
            else:
                written[path] = file
        # Python takes a cached module for current if its source has the same size and the same second.
        compiled = {posixpath.join(posixpath.dirname(path), "__pycache__") for path in edits if path.endswith(".py")}
        hidden = view.hidden | removed | compiled
        hidden |= self._emptied_folders(removed, hidden, written)
        return replace(view, written=written, hidden=hidden.difference(written))

    def _emptied_folders(self, removed: Iterable[str], hidden: frozenset[str], written: Iterable[str]) -> set[str]:
        """Git has no empty folders, and Python would take one for a package."""
        emptied = {folder for path in removed for folder in folders_above(path)}
        for path in (*written, *self.survey.dependency_folders) if emptied else ():
            emptied.difference_update(folders_above(path))
        return {folder for folder in emptied if hidden.issuperset(self._on_disk.under(folder))}

    def _as_on_disk(self) -> View:
        survey, root, tree = self.survey, self.change.root, self.change.tree
        modules = python_modules(tree, self.folders)
        environments = self.nearest_first(survey.environments)
        node_modules = [path for path in self.nearest_first(survey.dependency_folders) if path.endswith("node_modules")]
        pythons = [root / environment / "bin/python" for environment in environments]
        programs = [*(f"{path}/bin" for path in environments[:1]), *(f"{path}/.bin" for path in node_modules[:3])]
        return View(
            root=root,
            own_files=survey.own_files,
            shared_folders=survey.shared_folders,
            dependency_folders=survey.dependency_folders,
            outside_folders=survey.outside_folders,
            interpreters=[path for path in pythons if os.path.basename(os.path.realpath(path)).startswith("py")],
            hidden=frozenset(survey.private | survey.built),
            redirected=python_copies(root, modules, environments) | node_copies(tree, self.folders, node_modules),
            search_paths={"PATH": programs, "PYTHONPATH": python_path(modules)},
        )

    def nearest_first(self, paths: Iterable[str]) -> list[str]:
        places = {folder: place for place, folder in enumerate(self.folders)}

        def distance(path: str) -> tuple[int, bool, str]:
            return places.get(posixpath.dirname(path), len(places)), not path.endswith(".venv"), path

        return sorted(paths, key=distance)

    def _reviewed_edits(self) -> Edits:
        """Where the index or a commit is under review, what differs on disk. And the change, which may be edited."""
        tree, on_disk = self.change.tree, self._on_disk.entries
        edits: dict[str, File | None] = {}
        if not tree.is_working_tree:
            installed = set(self.survey.dependency_folders)
            for path in on_disk.keys() - tree.entries.keys():
                if on_disk[path] or not (path in installed or lies_beneath(path, installed)):
                    edits[path] = None
            differing = [path for path, entry in tree.entries.items() if entry and on_disk.get(path) != entry]
            for path, blob in tree.blobs(differing).items():
                edits[path] = self._file(blob, tree.blob_id(path))
        for file in self._files:
            if file.renamed_from and file.renamed_from not in tree:
                edits[file.renamed_from] = None
            if file.new is None or file.secret:
                edits[file.path] = None
            elif self._is_as_on_disk(file.path, file.new):
                edits[file.path] = self._file(file.new, None)
        return edits

    def _is_as_on_disk(self, path: str, blob: Blob) -> bool:
        """Not so a file that was too large to hold, or that was read as git would store it."""
        tree = self._on_disk
        filtered = path in tree.held_by_lfs or path in tree.converted or (tree.filters and path in tree.filters.by_path)
        return not filtered and blob.kind != "unreadable" and len(blob.data) == blob.size

    def _file(self, blob: Blob, name_in_git: str | None) -> File | None:
        if blob.kind == "submodule":
            return None
        data = blob.data
        if len(data) != blob.size and name_in_git and self.change.repository:
            try:
                data = os.fsencode(self.change.repository.git("cat-file", "blob", name_in_git).output())
            except GitError as error:
                raise SandboxError(str(error)) from None
        return File(data, blob.executable, link=blob.kind == "symlink")
