"""Which files were edited while their review ran."""

from deepreview.change.compare import load_within_limit
from deepreview.change.work_tree import WorkTreeQuery
from deepreview.model.change import Change
from deepreview.system.tree import Tree


def files_edited_since(change: Change) -> list[str]:
    """The reviewed files that would now be read differently. History does not change, so `--commits` has none."""
    if change.commits or not change.files:
        return []
    then, now = change.tree, _tree_now(change)
    doubtful = []
    for file in change.files:
        entry = now.entries.get(file.path)
        same_in_git = bool(entry) and entry == then.entries.get(file.path)
        still_deleted = entry is None and file.new is None
        if not same_in_git and not still_deleted:
            doubtful.append(file)
    blobs = load_within_limit(now, [file.path for file in doubtful])
    edited = []
    for file in doubtful:
        blob = blobs.get(file.path)
        if (blob and blob.digest) != (file.new and file.new.digest):
            edited.append(file.path)
    return edited


def _tree_now(change: Change) -> Tree:
    if change.repository is None:
        return change.tree
    work_tree = WorkTreeQuery(change.repository, change.root).result()
    now = work_tree.in_index(with_untracked=False) if change.scope.name == "staged" else work_tree.on_disk
    now.converted, now.held_by_lfs = change.tree.converted, change.tree.held_by_lfs
    return now
