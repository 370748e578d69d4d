"""The project as the checks see it: its files with and without the change, and which of them are to be reported."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from copy import copy
from functools import cache, cached_property
from typing import TypeVar

from deepreview.change.marks import marked_generated
from deepreview.checks.parse_cache import ParseCache, ParseCaches
from deepreview.code.file_kinds import has_generated_name, is_boilerplate
from deepreview.code.languages import language_of
from deepreview.model.change import Change, FileChange, lines_of
from deepreview.system.blob import Blob
from deepreview.system.tree import Tree

T = TypeVar("T")

_FILES_AT_ONCE = 100
_PARSED_AT_ONCE = 600
_MAX_QUOTE = 300


class Snapshot(Tree):
    """A tree in which some files are replaced, or removed (None)."""

    def __init__(self, tree: Tree, replaced: dict[str, Blob | None]) -> None:
        self._replaced = {path: blob for path, blob in replaced.items() if blob}
        kept = {path: entry for path, entry in tree.entries.items() if path not in replaced}
        super().__init__(
            tree.root, kept | dict.fromkeys(self._replaced, ""), tree.repository, prefer_disk=tree.prefer_disk
        )

    def blobs(self, paths: Iterable[str]) -> dict[str, Blob]:
        wanted = list(paths)
        found = super().blobs(path for path in wanted if path not in self._replaced)
        return found | {path: self._replaced[path] for path in wanted if path in self._replaced}

    def read(self, paths: Sequence[str]) -> Iterator[tuple[str, Blob]]:
        """The files that hold content of their own, a few in memory at a time."""
        for start in range(0, len(paths), _FILES_AT_ONCE):
            batch = paths[start : start + _FILES_AT_ONCE]
            blobs = self.blobs(batch)
            for path in batch:
                if path in blobs and blobs[path].kind not in ("symlink", "submodule"):
                    yield path, blobs[path]

    def parsed(
        self, paths: Iterable[str], known: ParseCache[T], parse: Callable[[list[tuple[str, Blob]]], list[T]]
    ) -> dict[str, T]:
        """What `parse` makes of each file. It may depend on the content and the file's ending, and nothing else."""
        found, unread = {}, []
        for path in paths:
            if (name := self.blob_id(path)) and (entry := known.get(_key(path, name))) is not None:
                found[path] = entry
            else:
                unread.append(path)
        # What has a blob id is read from git, so that an entry is true to its key even where git overlooks an edit.
        stored = copy(self)
        stored.prefer_disk = False
        for start in range(0, len(unread), _PARSED_AT_ONCE):
            blobs = dict(stored.read(unread[start : start + _PARSED_AT_ONCE]))
            keys = {path: _key(path, self.blob_id(path) or blob.digest) for path, blob in blobs.items()}
            for path, blob in blobs.items():
                # A file that was parsed while it was part of a change is known by its digest.
                if (entry := known.get(_key(path, blob.digest))) is not None and known.get(keys[path]) is None:
                    known.put(keys[path], entry)
            new = [(path, blob) for path, blob in blobs.items() if known.get(keys[path]) is None]
            for (path, _), entry in zip(new, parse(new) if new else (), strict=True):
                known.put(keys[path], entry)
            found |= {path: entry for path, key in keys.items() if (entry := known.get(key)) is not None}
        return found


def _key(path: str, content_id: str) -> str:
    return f"{content_id}.{path.rpartition('.')[2]}"


class Project:
    def __init__(
        self, change: Change, whole: bool, left_out: Callable[[str], str | None], caches: ParseCaches | None = None
    ) -> None:
        self.change = change
        self.whole = whole
        self.left_out = cache(left_out)
        self.caches = caches or ParseCaches()
        # Whether a fault that was there before the change goes unreported.
        self.only_new = not whole and not change.named
        self.renamed_from = {file.path: file.renamed_from for file in change.files if file.renamed_from}
        self._quoted: tuple[str, list[str]] = ("", [])

    @cached_property
    def now(self) -> Snapshot:
        return Snapshot(self.change.tree, {file.path: file.new for file in self.change.files})

    @cached_property
    def before(self) -> Snapshot:
        """The project with just this change undone. During a merge, that keeps what the other parent brought."""
        undone: dict[str, Blob | None] = dict.fromkeys(self.change.by_path)
        return Snapshot(self.change.tree, undone | self.old_files)

    @cached_property
    def old_files(self) -> dict[str, Blob]:
        """What the change edited, moved or deleted, by its path before."""
        return {file.renamed_from or file.path: file.old for file in self.change.files if file.old}

    @cached_property
    def subjects(self) -> list[str]:
        """The files to report on."""
        return self.now.paths if self.whole else [file.path for file in self.change.files if file.new]

    def is_generated(self, path: str) -> bool:
        """By its name, or because the base marks it `linguist-generated`."""
        return has_generated_name(path) or path in self._marked_generated

    def is_boilerplate(self, path: str) -> bool:
        return is_boilerplate(path, self.now.entries)

    @cached_property
    def _marked_generated(self) -> set[str]:
        sources = [path for path in self.now.paths if language_of(path)]
        return marked_generated(self.change.tree, self.change.scope.base, sources)

    def old_path(self, path: str) -> str:
        return self.renamed_from.get(path, path)

    def edited(self, path: str) -> FileChange | None:
        return self.change.by_path.get(path)

    def wrote(self, path: str, line: int) -> bool:
        file = self.edited(path)
        return bool(file and line in file.added_lines)

    def quote(self, path: str, line: int) -> str | None:
        if self._quoted[0] != path:
            blob = self.now.blob(path)
            file = self.edited(path)
            secret = blob is None or self.now.holds_secrets(path, blob.data) or bool(file and file.secret)
            self._quoted = (path, [] if secret else lines_of(blob))
        return "".join(self._quoted[1][line - 1 : line]).strip()[:_MAX_QUOTE] or None


def beyond(found: Iterable[T], known: Iterable[Hashable], key: Callable[[T], Hashable]) -> list[T]:
    """What is left of `found` once each of `known` has accounted for one item, the earliest first."""
    unspent, left = Counter(known), []
    for item in found:
        unspent[key(item)] -= 1
        if unspent[key(item)] < 0:
            left.append(item)
    return left
