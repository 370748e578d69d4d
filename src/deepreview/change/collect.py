"""Collects the change that a scope, or a list of paths, stands for."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from deepreview.change import compare
from deepreview.change.base_branch import BaseBranches, Revision, Start, start_of_branch, start_of_commits
from deepreview.change.commits import commit_range
from deepreview.change.left_out import withheld
from deepreview.change.named import files_of, from_root, named_paths, tree_outside_git
from deepreview.change.work_tree import WorkTree, WorkTreeQuery
from deepreview.model.change import Change, FileChange, Scope, ScopeName
from deepreview.model.options import Options
from deepreview.problems import Skipped, UsageError
from deepreview.system.disk import CACHE_ENTRIES, HOME_FOLDER
from deepreview.system.git import find_repository, project_root
from deepreview.system.tree import OutsideProjectError, Tree

_CONFIG = f"{HOME_FOLDER}/config.yaml"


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
        self._range = commit_range(self.repository, options) if options.commits is not None else None
        if self._range:
            self._named = [from_root(path, self.folder, self.root) for path in options.paths]
        else:
            self._named = named_paths(options.paths, self.folder, self.root)
        self._branch_changes: dict[str | None, Change] = {}
        if self.repository:
            self._query = WorkTreeQuery(self.repository, self.folder)
            self._bases = BaseBranches(self.repository)
            self.repository.read_settings_ahead()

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
        if self._range:
            return Tree.at_commit(self.repository, self._range.last)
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
            change = self._outside_git()
        elif self._range:
            change = self._from_history(self._range.start, self._range.last)
        else:
            start = self._start(self._options.scope, base, lenient=bool(self._named) or not needs_change)
            change = self._from_work_tree(self._options.scope, start)
            if self._options.scope == "branch":
                self._branch_changes[base] = change
        return _settled(self._only_named(change) if self._named else change)

    def collect_branch(self, base: str | None) -> Change:
        """The whole change of the `branch` scope, whatever the options say. With no base, the uncommitted work."""
        if not self.repository:
            return self._outside_git()
        if base not in self._branch_changes:
            self._branch_changes[base] = self._from_work_tree("branch", self._lenient_start(start_of_branch, base))
        return _settled(self._branch_changes[base])

    def _outside_git(self) -> Change:
        scope = Scope(self._options.scope, "non-git")
        return Change(root=self.root, repository=None, scope=scope, files=(), tree=self.policy_tree)

    def _from_history(self, start: Start, last: str) -> Change:
        tree, base = self.policy_tree, start.revision.commit
        if base:
            differences = compare.between_commits(self._work_tree.repository, base, last)
        else:
            differences = compare.all_new(tree.entries)
        scope = Scope("commits", self._work_tree.state, base, start.revision.name, self._options.commits)
        return replace(self._compared(scope, start, tree, differences), head=last)

    def _from_work_tree(self, name: ScopeName, start: Start) -> Change:
        work_tree, base = self._work_tree, start.revision.commit
        scope = Scope(name, work_tree.state, base, start.revision.name)
        if name == "staged":
            tree = work_tree.in_index(with_untracked=False)
            change = self._compared(scope, start, tree, compare.since_commit(work_tree, base, []))
            return replace(change, files=tuple(self._own_work_in_merge(list(change.files))))
        tree = work_tree.on_disk if name == "branch" else self.policy_tree
        differences = compare.since_commit(work_tree, base, [*work_tree.unstaged, *work_tree.untracked])
        change = self._compared(scope, start, tree, differences)
        nested = (Skipped(path, "a nested repository") for path in work_tree.nested_repositories)
        return replace(change, skipped=(*change.skipped, *nested))

    def _compared(self, scope: Scope, start: Start, tree: Tree, differences: compare.Differences) -> Change:
        files = compare.changed_files(tree, scope.base, differences, self._named)
        if files and scope.base and start.base_tip and start.base_tip != scope.base:
            files = compare.not_yet_merged(files, tree, scope.base, start.base_tip)
        return Change(
            root=self.root,
            repository=self.repository,
            scope=scope,
            files=tuple(files),
            tree=tree,
            branch=self._work_tree.branch,
            head=self._work_tree.head,
            skipped=tuple(compare.submodules_among(differences)),
            problems=start.problems,
        )

    def _start(self, scope: ScopeName, base: str | None, *, lenient: bool) -> Start:
        work_tree = self._work_tree
        # A base that was typed must exist, even where it is not needed.
        typed = self.base_branch(self._options.base) if self._options.base and work_tree.head else None
        if work_tree.head is None or scope == "staged" or (scope == "pending" and work_tree.has_uncommitted_work):
            return self._at_head()
        find_start = start_of_branch if scope == "branch" else start_of_commits
        if lenient:
            return self._lenient_start(find_start, self._options.base or base)
        return find_start(work_tree, typed or self.base_branch(base))

    def _lenient_start(self, find_start: Callable[[WorkTree, Revision | None], Start], base: str | None) -> Start:
        try:
            return replace(find_start(self._work_tree, self.base_branch(base)), problems=())
        except UsageError:
            return self._at_head()

    def _at_head(self) -> Start:
        head = self._work_tree.head
        return Start(Revision("HEAD" if head else None, head))

    def _own_work_in_merge(self, files: list[FileChange]) -> list[FileChange]:
        """During a merge, the files that differ from every parent."""
        repository = self._work_tree.repository
        if self._work_tree.unmerged:
            raise UsageError(f"{self._work_tree.unmerged[0]} has an unresolved conflict. Resolve and stage it first.")
        merge_heads = repository.git_folder / "MERGE_HEAD"
        for parent in merge_heads.read_text().split() if merge_heads.exists() else []:
            differing = compare.staged_against(repository, parent)
            files = [file for file in files if file.path in differing]
        return files

    def _is_named(self, path: str) -> bool:
        return any(not name or path == name or path.startswith(name + "/") for name in self._named)

    def _only_named(self, change: Change) -> Change:
        """The named files, changed or not. The rest of the change becomes `unnamed`."""
        named = {file.path: file for file in change.files if self._is_named(file.path)}
        unchanged = [path for path in files_of(self._named, change.tree) if path not in named]
        for file in compare.unchanged_files(change.tree, change.scope.base, unchanged, self._named):
            named[file.path] = file
        for path in self._named:
            if path in named:
                named[path] = replace(named[path], never_left_out=True)
            elif path in unchanged and not any(entry.path == path for entry in change.skipped):
                raise UsageError(f"{path} {self._why_absent}.")
        return replace(
            change,
            files=tuple(named.values()),
            unnamed=tuple(file for file in change.files if file.path not in named and not withheld(file.path)),
            skipped=tuple(entry for entry in change.skipped if self._is_named(entry.path)),
            named=True,
        )

    @property
    def _why_absent(self) -> str:
        if self._range:
            return f"is not in {self._options.commits}"
        return "is not staged" if self._options.scope == "staged" else "is not a file"


def _settled(change: Change) -> Change:
    """With its files in order, and those that go to no reviewer set apart."""
    config = _files_of_config(change.tree)
    files, kept_back, skipped = [], [], list(change.skipped)
    for file in sorted(change.files, key=lambda file: file.path):
        if reason := withheld(file.path):
            kept_back.append(file)
            skipped.append(Skipped(file.path, reason))
        elif file.path in config or file.renamed_from in config:
            files.append(replace(file, never_left_out=True))
        else:
            files.append(file)
    return replace(change, files=tuple(files), withheld=tuple(kept_back), skipped=tuple(skipped))


def _files_of_config(tree: Tree) -> set[str]:
    """The config, with each link that leads to it. It says what is left out, and so must not be left out itself."""
    with suppress(OutsideProjectError):
        return {_CONFIG, *tree.trace(_CONFIG)}
    return {_CONFIG}
