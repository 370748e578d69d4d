"""How git's attributes bear on the files of a change. Only the base can mark a file as one that nobody reviews."""

from collections.abc import Collection

from deepreview.code.languages import language_of
from deepreview.system.attributes import Attributes, attributes_at, attributes_on_disk
from deepreview.system.filters import LFS
from deepreview.system.tree import Tree

_FILE = ".gitattributes"
_GENERATED = "linguist-generated"
_NAMES = ("filter", "ident", "working-tree-encoding", _GENERATED)


class Marks:
    """The attributes of some paths, at the base and on disk. `edited` says whether the two may differ."""

    def __init__(self, tree: Tree, base: str | None, paths: Collection[str], *, edited: bool) -> None:
        self._tree = tree
        self._on_disk: Attributes = {}
        self._at_base: Attributes = {}
        repository = tree.repository
        if repository is None or not paths or not (edited or _may_have_attributes(tree, paths)):
            return
        if tree.open_unlisted:
            self._on_disk = attributes_on_disk(repository, paths, _NAMES)
        if base and tree.open_unlisted and not edited:
            self._at_base = self._on_disk
        elif base:
            self._at_base = attributes_at(repository, base, paths, _NAMES)

    def filter_at_base(self, path: str) -> str:
        return self._at_base.get(path, {}).get("filter", "")

    def generated_at_base(self, path: str) -> bool | None:
        """None if the base does not say."""
        return _says_generated(self._at_base.get(path, {}))

    def tell_tree(self, named: Collection[str]) -> None:
        """Has the tree read these files as git stores them. Of one that is `named`, it reads the data in LFS."""
        self._tree.converted |= self._converted()
        self._tree.held_by_lfs |= self._held_by_lfs().difference(named)

    def _held_by_lfs(self) -> set[str]:
        """A change may put data into LFS. It cannot hide source code that way."""
        held = set()
        for path, attributes in self._on_disk.items():
            if attributes.get("filter") != LFS:
                continue
            is_set_up = self._tree.filters is not None and LFS in self._tree.filters.configured
            if self.filter_at_base(path) == LFS or (is_set_up and not language_of(path)):
                held.add(path)
        return held

    def _converted(self) -> set[str]:
        """The files that git stores in another encoding, or without their `$Id$`."""
        return {
            path
            for path, attributes in self._on_disk.items()
            if attributes.get("ident") == "set" or attributes.get("working-tree-encoding", "unset") != "unset"
        }


def touches_attributes(paths: Collection[str]) -> bool:
    return any(path.endswith(_FILE) for path in paths)


def marked_generated(tree: Tree, commit: str | None, paths: Collection[str]) -> set[str]:
    """Those of the paths that a commit marks as `linguist-generated`."""
    if tree.repository is None or commit is None or not _may_have_attributes(tree, paths):
        return set()
    found = attributes_at(tree.repository, commit, paths, [_GENERATED])
    return {path for path, attributes in found.items() if _says_generated(attributes)}


def _says_generated(attributes: dict[str, str]) -> bool | None:
    value = attributes.get(_GENERATED)
    return None if value is None else value not in ("unset", "false")


def _may_have_attributes(tree: Tree, paths: Collection[str]) -> bool:
    """Spares most projects a call of git."""
    assert tree.repository and tree.filters
    if _FILE in tree or tree.filters.configured or (tree.repository.common_folder / "info/attributes").exists():
        return True
    folders = {path.rpartition("/")[0] for path in paths} - {""}
    while folders:
        if any(f"{folder}/{_FILE}" in tree for folder in folders):
            return True
        folders = {folder.rpartition("/")[0] for folder in folders} - {""}
    return False
