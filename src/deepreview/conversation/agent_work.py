"""What the agent did since its conversation began, committed or not. Git is only read.

Each file is compared with what it would hold without the agent: HEAD's version, less the commits that were made
during the agent's turns, plus the user's own work wherever the file still holds that.
"""

import os
import time
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from itertools import takewhile

from msgspec import Struct, field

from deepreview.change.renames import settle_renames
from deepreview.change.work_tree import WorkTreeQuery
from deepreview.conversation import history
from deepreview.conversation.versions import Patch, Version, apply, distance, same
from deepreview.model.change import FileChange
from deepreview.problems import UsageError
from deepreview.system.blob import Blob
from deepreview.system.git import Repository
from deepreview.system.tree import Tree

# Past this, only a digest of the user's file is kept. If the agent then edits it, the user's part is reviewed too.
_MOST_COPIED_BYTES = 10_000_000
_MOST_EARLIER_HEADS = 200


class Unfinished(Struct, frozen=True):
    """A file that the user had edited and not committed."""

    # Git's "<mode> <id>" at HEAD, or "".
    committed: str
    on_disk: Blob | None


class Authorship(Struct):
    """What must be remembered to tell the agent's work from everyone else's."""

    first_head: str | None
    # When the agent's turn began, and the newest commit in the reflog that has been accounted for.
    turn_began: float = 0
    last_commit: str | None = None
    agent_commits: list[str] = field(default_factory=list)
    earlier_heads: list[str] = field(default_factory=list)
    stashes: list[str] = field(default_factory=list)
    unfinished: dict[str, Unfinished] = field(default_factory=dict)
    # A checkout can bring another `.gitignore`, under which these show as untracked.
    ignored: list[str] = field(default_factory=list)


class AgentWork:
    """One look at the work tree. Its methods bring `authorship` up to date, for the caller to save."""

    def __init__(self, repository: Repository, authorship: Authorship | None) -> None:
        self._repository = repository
        self._work_tree = work_tree = WorkTreeQuery(repository, repository.root).result()
        self._head = work_tree.head
        self._uncommitted = {*work_tree.staged, *work_tree.unstaged, *work_tree.untracked}
        self.authorship = authorship or Authorship(self._head, stashes=history.stashes(repository))

    @cached_property
    def _at_head(self) -> Tree:
        return Tree.at_commit(self._repository, self._head) if self._head else Tree(self._repository.root, {})

    def credit_user(self, agent_files: Collection[str]) -> None:
        """What was committed or edited since the last look is the user's, except in the agent's own files."""
        authorship = self.authorship
        ignored = self._repository.git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        self._read_reflog()
        unfinished = {path: file for path, file in authorship.unfinished.items() if path not in self._uncommitted}
        unfinished |= {path: file for path, file in authorship.unfinished.items() if path in agent_files}
        room = _MOST_COPIED_BYTES
        for path in sorted(self._uncommitted.difference(agent_files)):
            blob = self._on_disk(path)
            if blob and (blob.kind != "text" or blob.size > room or FileChange(path, None, blob).secret):
                blob = Blob("oversized", blob.digest, blob.size, executable=blob.executable)
            room -= len(blob.data) if blob else 0
            unfinished[path] = Unfinished(self._at_head.entries.get(path, ""), blob)
        authorship.unfinished, authorship.ignored, authorship.turn_began = unfinished, ignored.records(), time.time()

    def credit_agent(self) -> None:
        """What was committed since the last look is the agent's. Raises UsageError if git has no record of that."""
        authorship = self.authorship
        known = {None, authorship.first_head, *authorship.earlier_heads}
        moves = self._read_reflog()
        if self._head not in known and self._head not in {move.commit for move in moves}:
            authorship.earlier_heads = [head for head in authorship.earlier_heads if head != self._head]
            raise UsageError(
                "Git keeps no reflog here, so the agent's commits cannot be told from others. "
                "Run `git config core.logAllRefUpdates true`, and start a new conversation."
            )
        authorship.agent_commits += [move.commit for move in moves if move.made_here]

    def _read_reflog(self) -> list[history.Move]:
        """The moves of HEAD since the last commit that was accounted for."""
        authorship = self.authorship
        last = history.Move(authorship.last_commit or "", made_here=True)
        moves = list(takewhile(last.__ne__, history.moves_of_head(self._repository)))
        authorship.last_commit = next((move.commit for move in moves if move.made_here), authorship.last_commit)
        visited = [move.commit for move in moves] if authorship.turn_began else []
        heads = filter(None, [self._head, *visited, *authorship.earlier_heads])
        authorship.earlier_heads = list(dict.fromkeys(heads))[:_MOST_EARLIER_HEADS]
        return moves

    def files(self) -> list[FileChange]:
        """In path order."""
        commits = history.read_commits(self._repository, self._agent_commits_in("HEAD") if self._head else [])
        paths = self._uncommitted.difference(self._uncovered()).union(*(commit.entries for commit in commits))
        without_agent: dict[str, Version] = dict.fromkeys(paths) | self._at_head.blobs(paths)
        for commit in commits:
            for path, patch in history.patches_of(self._repository, commit, paths).items():
                without_agent[path] = apply(patch.reversed(), without_agent[path])
        by_others = self._patches_by_others(paths, commits) if paths else {}
        files = []
        for path in paths:
            new = self._on_disk(path)
            # Git may convert a file as it checks it out, and that is nobody's edit.
            as_stored = new if path in self._uncommitted else self._at_head.blob(path)
            old = _with_what_is_still_there(without_agent[path], by_others.get(path, []), as_stored)
            if not same(old, as_stored) and not any(blob and blob.kind == "submodule" for blob in (old, as_stored)):
                files.append(FileChange(path, old, new))
        return sorted(settle_renames(files), key=lambda file: file.path)

    def commits_on_other_branches(self) -> list[str]:
        return self._agent_commits_in("--branches", self._head)

    def _agent_commits_in(self, tips: str, excluded: str | None = None) -> list[str]:
        own = set(self.authorship.agent_commits)
        if not own:
            return []
        reached = history.commits_between(self._repository, [tips], [self.authorship.first_head, excluded])
        return [commit for commit in reached if commit in own]

    def _patches_by_others(self, paths: set[str], agent_commits: list[history.Commit]) -> dict[str, list[Patch]]:
        """Edits that may be in a file though HEAD's history lacks them: a rebase or an amend remakes a commit."""
        repository, authorship = self._repository, self.authorship
        ids = history.left_behind(repository, authorship.earlier_heads, self._head) if self._head else []
        for merge in (commit for commit in agent_commits if len(commit.parents) > 1):
            ids += history.commits_between(repository, merge.parents[1:], merge.parents[:1])[::-1]
        commits = history.read_commits(repository, [id_ for id_ in ids if id_ not in authorship.agent_commits])
        patches = defaultdict(list)
        for commit in (*commits, *history.read_commits(repository, authorship.stashes, whole_merges=True)):
            for path, patch in history.patches_of(repository, commit, paths).items():
                patches[path].append(patch)
        for path in paths.intersection(authorship.unfinished):
            file = authorship.unfinished[path]
            patches[path].append(Patch(repository.blobs([file.committed])[0] if file.committed else None, file.on_disk))
        return patches

    def _uncovered(self) -> list[str]:
        """Untracked files that git ignored when the turn began, and that nobody has written since."""
        ignored, began = set(self.authorship.ignored), self.authorship.turn_began
        folders = tuple(path for path in ignored if path.endswith("/"))
        were_ignored = (path for path in self._work_tree.untracked if path in ignored or path.startswith(folders))
        return [path for path in were_ignored if os.lstat(self._repository.root / path).st_mtime < began]

    def _on_disk(self, path: str) -> Version:
        tree = self._work_tree.on_disk
        return tree.blob(path) if path in tree else None


def _with_what_is_still_there(version: Version, patches: list[Patch], today: Version) -> Version:
    """Apply each patch that brings the version nearer to today's file. One that does not was stashed or undone."""
    for patch in patches:
        patched = apply(patch, version)
        # Of a file that was too large to copy there is only a digest, which is no text to compare with.
        is_digest = patched is not None and patched.kind == "oversized"
        if same(patched, today) or (not is_digest and distance(patched, today) < distance(version, today)):
            version = patched
    return version
