"""Today's code, as the ledger looks at it: what the run sees, the whole branch, and what was edited since."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from zlib import crc32

from msgspec.structs import replace

from deepreview.findings.ground import QuoteLocator
from deepreview.model.change import Change, FileChange, WorkHistory
from deepreview.model.events import FileSides
from deepreview.system.blob import Blob
from deepreview.text.encoding import digest
from deepreview.text.strings import squeeze

# The digest of each changed file's new bytes, by path. That of a deleted file is "".
State = Mapping[str, str]

# A shorter line, such as `else:`, is in too many changes to tell one from another.
_SHORTEST_MARKED_LINE = 6


def digest_of(blob: Blob | None) -> str:
    return blob.digest[:24] if blob else ""


def sides_of(file: FileChange) -> FileSides:
    return FileSides(file.path, digest_of(file.old), digest_of(file.new))


def mark_of(sign: str, line: str) -> str | None:
    text = squeeze(line)
    return f"{sign}{crc32(text.encode(errors='replace')):x}" if len(text) >= _SHORTEST_MARKED_LINE else None


class View:
    """One change, with the look-ups that many findings share."""

    def __init__(self, change: Change) -> None:
        self.change = change
        self.locator = QuoteLocator(change.look_up, str(change.root))
        self._marks: dict[str, dict[str, int]] = {}

    @cached_property
    def _renamed(self) -> dict[str, FileChange]:
        return {file.renamed_from: file for file in self.change.files if file.renamed_from}

    def changed(self, path: str | None) -> FileChange | None:
        """The file of the change that has, or had, this name."""
        return self.change.by_path.get(path or "") or self._renamed.get(path or "")

    def digest_at(self, path: str) -> str:
        file = self.locator.file(path)
        return digest_of(file.new) if file else ""

    def marks(self, file: FileChange) -> dict[str, int]:
        """The digests of a file's changed lines, each with its place in the file as it is now."""
        if file.path not in self._marks:
            marks = {}
            for edit in file.edits:
                for line in file.old_lines[edit.old_start : edit.old_end]:
                    marks[mark_of("-", line)] = edit.new_start + 1
                for number in range(edit.new_start, edit.new_end):
                    marks[mark_of("+", file.new_lines[number])] = number + 1
            self._marks[file.path] = {mark: line for mark, line in marks.items() if mark}
        return self._marks[file.path]

    @cached_property
    def files_by_mark(self) -> Mapping[str, list[FileChange]]:
        """A file's new digest counts as one more mark, which finds a file that was moved whole."""
        files = defaultdict(list)
        for file in self.change.files:
            for mark in (*self.marks(file), digest_of(file.new)):
                files[mark].append(file)
        return files


class Today:
    """`earlier_state` and `earlier_blob` read what earlier runs kept, by digest. Either may have nothing."""

    def __init__(
        self,
        change: Change,
        branch: Change,
        work: Callable[[], WorkHistory],
        earlier_state: Callable[[str], State | None],
        earlier_blob: Callable[[str], Blob | None],
    ) -> None:
        self.run = View(change)
        self.branch = self.run if branch is change else View(branch)
        self._work, self._earlier_state, self._earlier_blob = work, earlier_state, earlier_blob
        self._edited: dict[str, list[str]] = {}
        self._edits: dict[tuple[str, str], FileChange | None] = {}

    @cached_property
    def work(self) -> WorkHistory:
        return self._work()

    @cached_property
    def state(self) -> State:
        """The same code has the same state under every scope, and before and after a commit."""
        change = self.run.change
        at_base = {file.path: digest_of(file.old) for file in (*change.files, *change.unnamed)}
        if not change.commits:
            at_base |= {file.path: digest_of(file.old) for file in self.branch.change.files}
        renamed = {file.path for file in (*change.files, *self.branch.change.files) if file.renamed_from}
        now = {path: self.run.digest_at(path) for path in sorted(at_base)}
        return {path: new for path, new in now.items() if new != at_base[path] or (new and path in renamed)}

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.state)[:32]

    def edited_since(self, fingerprint: str) -> list[str]:
        """Where that state is not known any more, every changed file may have been."""
        if fingerprint not in self._edited:
            then = self.state if fingerprint == self.fingerprint else self._earlier_state(fingerprint) or {}
            paths = sorted({*then, *self.state})
            self._edited[fingerprint] = [path for path in paths if then.get(path) != self.run.digest_at(path)]
        return self._edited[fingerprint]

    def edit_since(self, fingerprint: str, path: str) -> FileChange | None:
        """A file's edit since that state, or failing that since the base. None if it has neither."""
        then = (self._earlier_state(fingerprint) or {}).get(path)
        if then and (edit := self.edit_from(then, path)):
            return edit
        now, changed = self.run.locator.file(path), self.branch.changed(path)
        return replace(now, old=changed.old) if now and changed else now

    def edit_from(self, old_digest: str, path: str) -> FileChange | None:
        """What became of an earlier version of a file, if that was kept."""
        if (old_digest, path) not in self._edits:
            blob = self._earlier_blob(old_digest)
            now = self.run.locator.file(path) or FileChange(path, None, None)
            self._edits[old_digest, path] = replace(now, old=blob, renamed_from=None) if blob else None
        return self._edits[old_digest, path]
