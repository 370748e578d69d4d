"""The files that differ between a commit and a tree, with their contents."""

from collections.abc import Iterable

from deepreview.change.renames import settle_renames
from deepreview.change.work_tree import SUBMODULE_MODE, WorkTree
from deepreview.model.change import FileChange
from deepreview.problems import Skipped, UsageError
from deepreview.system.blob import Blob
from deepreview.system.git import Repository
from deepreview.system.tree import Tree

MAX_CHANGE_BYTES = 300_000_000
_FILES_AT_ONCE = 50

# For a path: its entry at the base ("" if it had none), and its name there if that was another.
Origins = dict[str, tuple[str, str | None]]


def staged_against(repository: Repository, commit: str) -> Origins:
    """What the index changes since a commit."""
    options = ("--cached", "--raw", "-z", "--no-abbrev", "-M", "-l1000", "--ita-invisible-in-index")
    records = iter(repository.git("diff-index", *options, "--ignore-submodules=none", commit, "--").records())
    origins: Origins = {}
    for record in records:
        mode, _, name, _, how = record[1:].split(" ")
        renamed_from = next(records) if how.startswith("R") else None
        origins[next(records)] = ("" if mode == "000000" else f"{mode} {name}", renamed_from)
    return origins


def compare(
    work_tree: WorkTree, commit: str | None, tree: Tree, unindexed: Iterable[str]
) -> tuple[list[FileChange], list[Skipped]]:
    """`unindexed` are the paths in which the tree may differ from the index."""
    repository = work_tree.repository
    origins = staged_against(repository, commit) if commit else dict.fromkeys(work_tree.index, ("", None))
    for path in unindexed:
        was_there = work_tree.unstaged.get(path) != "A"
        origins.setdefault(path, (work_tree.index.get(path, "") if was_there else "", None))

    submodules = [
        path
        for path, (entry, _) in origins.items()
        if entry.startswith(SUBMODULE_MODE) or work_tree.index.get(path, "").startswith(SUBMODULE_MODE)
    ]
    before = {path: entry for path, (entry, _) in origins.items() if entry and not entry.startswith(SUBMODULE_MODE)}
    old = load_within_limit(Tree(repository.root, before, repository), list(before))
    new = load_within_limit(tree, [path for path in origins if path in tree])

    files = []
    for path, (_, renamed_from) in origins.items():
        if renamed_from and path in old and path not in new:
            files.append(FileChange(renamed_from, old[path], None))
        elif old.get(path) != new.get(path) or (renamed_from and path in new):
            files.append(FileChange(path, old.get(path), new.get(path), renamed_from))
    return settle_renames(files), [Skipped(path, "a submodule") for path in submodules]


def load_within_limit(tree: Tree, paths: list[str]) -> dict[str, Blob]:
    blobs: dict[str, Blob] = {}
    held = 0
    for start in range(0, len(paths), _FILES_AT_ONCE):
        loaded = tree.blobs(paths[start : start + _FILES_AT_ONCE])
        blobs.update(loaded)
        held += sum(len(blob.data) for blob in loaded.values())
        if held > MAX_CHANGE_BYTES:
            raise UsageError(
                f"The change holds more than {MAX_CHANGE_BYTES // 10**6} MB, the most that can be reviewed. "
                "Add generated files to .gitignore, or choose a nearer --base."
            )
    return blobs
