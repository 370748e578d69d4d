"""Collects the change that a scope, or a list of paths, stands for."""

import os
from functools import cached_property
from pathlib import Path

from deepreview.change.base_branch import BaseBranches, Revision, Start, start_of_branch, start_of_commits
from deepreview.change.compare import compare, load_within_limit, staged_against
from deepreview.change.left_out import withheld
from deepreview.change.named import files_of, named_paths, tree_outside_git
from deepreview.change.work_tree import WorkTree, WorkTreeQuery
from deepreview.model.change import Change, FileChange, Scope
from deepreview.model.options import Options
from deepreview.problems import Skipped, UsageError
from deepreview.system.disk import CACHE_ENTRIES
from deepreview.system.git import find_repository, project_root
from deepreview.system.tree import Tree


class PathsNeededError(UsageError):
    def __init__(self) -> None:
        super().__init__(
            "This is not a git repository, so name the files or folders to review: deepreview review PATH…"
        )


class Project:
    """The project that a folder belongs to. Making one starts git's work in the background."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self.folder = Path(options.folder).resolve()
        if not self.folder.is_dir():
            raise UsageError(f"{options.folder} is not a folder.")
        self.repository = find_repository(self.folder)
        self.root = project_root(self.folder, self.repository)
        self._named = named_paths(options.paths, self.folder, self.root)
        if self.repository:
            self._query = WorkTreeQuery(self.repository, self.folder)
            self._bases = BaseBranches(self.repository)

    @cached_property
    def _work_tree(self) -> WorkTree:
        work_tree = self._query.result()
        if self._options.cache_dir:
            cache = os.path.relpath(os.path.realpath(self._options.cache_dir), self.root)
            ours = tuple(f"{cache}/{entry}" for entry in CACHE_ENTRIES)
            work_tree.untracked = [path for path in work_tree.untracked if not path.startswith(ours)]
        return work_tree

    @cached_property
    def policy_tree(self) -> Tree:
        """Where the change's own policy is read from."""
        if not self.repository:
            return tree_outside_git(self.root, self._named)
        return self._work_tree.in_index(with_untracked=True) if self._reads_index else self._work_tree.on_disk

    @property
    def _reads_index(self) -> bool:
        scope = self._options.scope
        return scope == "staged" or (scope == "pending" and self._work_tree.state == "staged")

    def base_branch(self, wanted: str | None) -> Revision | None:
        return self._bases.find(wanted, self._work_tree) if self.repository else None

    def collect(self, base: str | None, *, needs_change: bool = True) -> Change:
        """With `needs_change` false, or with named paths, it is no error that nobody can tell what changed."""
        if not self.repository:
            if needs_change and not self._named:
                raise PathsNeededError
            return self._change(
                Scope(self._options.scope, "non-git"), self.policy_tree, [], [], Start(Revision(None, None))
            )

        work_tree, scope = self._work_tree, self._options.scope
        start = self._start(base, lenient=bool(self._named) or not needs_change)
        if scope == "staged":
            tree = work_tree.in_index(with_untracked=False)
            files, skipped = compare(work_tree, start.revision.commit, tree, [])
            files = self._own_work_in_merge(files)
        else:
            tree = self.policy_tree
            files, skipped = compare(
                work_tree, start.revision.commit, tree, [*work_tree.unstaged, *work_tree.untracked]
            )
            skipped += [Skipped(path, "a nested repository") for path in work_tree.nested_repositories]
        described = Scope(scope, work_tree.state, start.revision.commit, start.revision.name)
        return self._change(described, tree, files, skipped, start)

    def _start(self, base: str | None, *, lenient: bool) -> Start:
        work_tree, scope = self._work_tree, self._options.scope
        at_head = Start(Revision("HEAD" if work_tree.head else None, work_tree.head))
        if work_tree.head is None or scope == "staged" or (scope == "pending" and work_tree.has_uncommitted_work):
            self.base_branch(self._options.base if work_tree.head else None)
            return at_head
        find_start = start_of_branch if scope == "branch" else start_of_commits
        if not lenient:
            return find_start(work_tree, self.base_branch(base))
        named_base = self.base_branch(self._options.base) if self._options.base else None
        try:
            return Start(find_start(work_tree, named_base or self.base_branch(base)).revision)
        except UsageError:
            return at_head

    def _own_work_in_merge(self, files: list[FileChange]) -> list[FileChange]:
        """During a merge, the files that differ from every parent."""
        repository = self._work_tree.repository
        if self._work_tree.unmerged:
            raise UsageError(f"{self._work_tree.unmerged[0]} has an unresolved conflict. Resolve and stage it first.")
        merge_heads = repository.git_folder / "MERGE_HEAD"
        for parent in merge_heads.read_text().split() if merge_heads.exists() else []:
            differing = staged_against(repository, parent)
            files = [file for file in files if file.path in differing]
        return files

    def _change(
        self, scope: Scope, tree: Tree, files: list[FileChange], skipped: list[Skipped], start: Start
    ) -> Change:
        unnamed: list[FileChange] = []
        if self._named:
            files, unnamed = self._only_named(files, tree)
            skipped = [entry for entry in skipped if self._is_named(entry.path)]
        kept_back = {file.path: reason for file in files if (reason := withheld(file.path))}
        repository = self.repository
        return Change(
            root=self.root,
            repository=repository,
            scope=scope,
            files=tuple(sorted((file for file in files if file.path not in kept_back), key=lambda file: file.path)),
            withheld=tuple(file for file in files if file.path in kept_back),
            unnamed=tuple(file for file in unnamed if not withheld(file.path)),
            tree=tree,
            named=bool(self._named),
            branch=self._work_tree.branch if repository else None,
            head=self._work_tree.head if repository else None,
            skipped=(*skipped, *(Skipped(path, reason) for path, reason in kept_back.items())),
            problems=start.problems,
        )

    def _is_named(self, path: str) -> bool:
        return any(not name or path == name or path.startswith(name + "/") for name in self._named)

    def _only_named(self, changed: list[FileChange], tree: Tree) -> tuple[list[FileChange], list[FileChange]]:
        """The named files, changed or not, and the rest of the change."""
        named = {file.path: file for file in changed if self._is_named(file.path)}
        wanted = [path for path in files_of(self._named, tree) if path not in named]
        blobs = load_within_limit(tree, wanted)
        for path in self._named:
            if path in wanted and path not in blobs:
                raise UsageError(
                    f"{path} is not staged." if self._options.scope == "staged" else f"{path} is not a file."
                )
        for path, blob in blobs.items():
            named[path] = FileChange(path, blob if self.repository and path in tree else None, blob)
        return list(named.values()), [file for file in changed if file.path not in named]
