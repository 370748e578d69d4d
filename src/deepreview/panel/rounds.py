"""A second round of `general` shows a reviewer only the files that it has not judged."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from deepreview.findings.standing import rule_key
from deepreview.findings.today import digest_of, sides_of
from deepreview.ledger import Ledger
from deepreview.model.answers import Claim
from deepreview.model.change import FileChange
from deepreview.model.task import Task
from deepreview.panel.choose import PanelMember
from deepreview.prompts.templates import prompt_version
from deepreview.store.answers import topic_of
from deepreview.store.judged_files import JudgedFiles, JudgedStore
from deepreview.system.blob import Blob
from deepreview.tasks.matching import task_id
from deepreview.text.encoding import digest
from deepreview.text.strings import count
from deepreview.workspace import Workspace


class Round(NamedTuple):
    """What one reviewer is spared. With no `earlier`, it is shown everything."""

    earlier: JudgedFiles | None = None
    # The paths that it need not be shown again, and the files that have left the change, as their edits.
    judged: frozenset[str] = frozenset()
    left: tuple[FileChange, ...] = ()
    # For the report. None in a first round.
    said: str | None = None


class Rounds:
    """`general` is the whole task, before it is split."""

    def __init__(self, workspace: Workspace, ledger: Ledger, general: Task) -> None:
        self._workspace, self._ledger, self._general = workspace, ledger, general
        self._store = JudgedStore(workspace.cache.folder)
        self._basis = digest(general.basis, general.rule.instructions, prompt_version(), workspace.config.effort)
        self._fingerprints = {file.path: digest(file.fingerprint)[:16] for file in general.files}
        self._rounds: dict[PanelMember, Round] = {}
        self._asked: set[PanelMember] = set()
        # Of the parts that a reviewer is asked about, the first shows the files that left.
        self._shows_what_left: dict[PanelMember, Task] = {}

    def of(self, member: PanelMember) -> Round:
        if member not in self._rounds:
            self._rounds[member] = Round() if self._workspace.options.no_cache else self._plan(member)
        return self._rounds[member]

    def said(self, member: PanelMember) -> str | None:
        """None too where the reviewer was shown nothing in this run."""
        return self.of(member).said if member in self._asked else None

    def note_asked(self, member: PanelMember) -> None:
        self._asked.add(member)

    def narrowed(self, task: Task, member: PanelMember, needed: Collection[str]) -> Task:
        """The task, or a part of it, without what the reviewer has judged. The `needed` paths are shown anyway."""
        spared = self.of(member)
        if spared.earlier is None or task.contracts:
            return task
        files = [file for file in task.files if file.path not in spared.judged or file.path in needed]
        if self._shows_what_left.setdefault(member, task) is task:
            files += spared.left
        if files == list(task.files):
            return task
        shown = tuple(sorted(files, key=lambda file: file.path))
        paths = {file.path for file in shown}
        known = tuple(entry for entry in task.known if entry[0] in paths or not entry[0])
        key = digest(task.id, [file.fingerprint for file in shown])
        return replace(task, id=task_id(task.rule, shown, key), files=shown, known=known)

    def carried(self, task: Task, shown: Task, member: PanelMember) -> tuple[Claim, ...]:
        """What the reviewer said before of the files that it is now spared."""
        earlier = self.of(member).earlier
        if earlier is None or shown is task:
            return ()
        spared = set(task.paths) - set(shown.paths)
        has_the_rest = self._shows_what_left.get(member) is task
        carried = []
        for claim in earlier.claims:
            is_outside = claim.path not in self._fingerprints and claim.path not in shown.paths
            if claim.path in spared or (is_outside and has_the_rest and claim.earlier_id):
                carried.append(claim)
        return tuple(carried)

    def record(self, member: PanelMember, claims: Sequence[Claim]) -> None:
        """Call once the reviewer has answered every part. Raises OSError."""
        options, change = self._workspace.options, self._workspace.change
        judged = JudgedFiles(
            basis=self._basis,
            time=self._ledger.time,
            files=tuple(map(sides_of, self._general.files)),
            fingerprints=tuple(self._fingerprints.values()),
            claims=tuple(claims),
        )
        work = digest(change.branch, change.scope.name, options.paths)[:16]
        self._store.keep(self._topic(member), work, judged, alone=options.no_cache)

    def _topic(self, member: PanelMember) -> str:
        return topic_of(member.digest, rule_key(self._general.rule))

    def _plan(self, member: PanelMember) -> Round:
        ours = set(self._fingerprints.values())
        related = [
            judged
            for judged in self._store.recall(self._topic(member))
            if any(sides.path in self._fingerprints for sides in judged.files)
        ]
        if not related:
            return Round()
        earlier = max(related, key=lambda judged: (judged.basis == self._basis, len(ours & set(judged.fingerprints))))
        theirs = set(earlier.fingerprints)
        judged = frozenset(path for path, fingerprint in self._fingerprints.items() if fingerprint in theirs)
        left = self._files_that_left(earlier)
        if reason := self._reason_to_start_over(earlier, judged, left):
            return Round(said=f"It was shown the whole change again, because {reason}.")
        edited, whole = len(self._fingerprints) - len(judged), count(len(self._fingerprints), "file")
        besides = f", and {count(len(left), 'file')} that left the change" if left else ""
        return Round(earlier, judged, left, f"It was shown what it had not judged: {edited:,} of {whole}{besides}.")

    def _files_that_left(self, earlier: JudgedFiles) -> tuple[FileChange, ...]:
        today, files = self._ledger.today, self._general.files
        moved = {file.renamed_from for file in files} | {digest_of(file.new) for file in files if file.new}
        left = []
        for sides in earlier.files:
            is_still_changed = sides.path in self._fingerprints or sides.path in today.branch.change.by_path
            now = today.run.locator.file(sides.path)
            if is_still_changed or today.run.digest_at(sides.path) == sides.new:
                continue
            if now is None and not moved.isdisjoint((sides.path, sides.new)):
                continue
            # Where the text that the reviewer saw was not kept, all that can be shown is the file as it is.
            edit = today.edit_from(sides.new, sides.path) or (now and replace(now, old=None))
            if edit and not self._workspace.left_out.reason(edit):
                left.append(edit)
            elif edit is None:
                left.append(FileChange(sides.path, Blob("unreadable", sides.new), None))
        return tuple(left)

    def _reason_to_start_over(
        self, earlier: JudgedFiles, judged: Collection[str], left: Sequence[FileChange]
    ) -> str | None:
        if earlier.basis != self._basis:
            return "the policy, the focus or the prompt changed"
        if self._general.contracts:
            return "contracts are judged on all of it"
        at_base = {sides.path: sides.old for sides in earlier.files}
        files = self._general.files
        if any(at_base.get(file.path, digest_of(file.old)) != digest_of(file.old) for file in files):
            return "the base moved under the changed files"
        edited = [file for file in (*files, *left) if file.path not in judged]
        most_files = 2 * len(edited) > len(files) + len(left)
        most_bytes = 2 * sum(map(_size, edited)) >= sum(map(_size, (*files, *left)))
        return "most of it was edited" if most_files and most_bytes else None


def _size(file: FileChange) -> int:
    return max((blob.size for blob in (file.old, file.new) if blob), default=0)
