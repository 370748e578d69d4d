"""The files that differ between a commit and a tree, with their contents."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from deepreview.change.marks import Marks, touches_attributes
from deepreview.change.renames import settle_renames
from deepreview.change.work_tree import WorkTree
from deepreview.code.languages import language_of
from deepreview.model.change import FileChange
from deepreview.problems import Skipped, UsageError
from deepreview.system.blob import Blob
from deepreview.system.filters import encrypts
from deepreview.system.git import SUBMODULE_MODE, Repository
from deepreview.system.git_call import GitCall
from deepreview.system.tree import Tree

MAX_CHANGE_BYTES = 300_000_000
_FILES_AT_ONCE = 50
_RAW = ("--raw", "-z", "--no-abbrev", "--ignore-submodules=none")
_RENAMES = ("-M", "-l1000")
# MPEG video shares these endings with TypeScript. Each of its packets starts with the letter G.
_VIDEO_ENDINGS = (".ts", ".mts")
_VIDEO_PACKET_BYTES = 188


class Difference(NamedTuple):
    """A path's "<mode> <id>" on each side ("" where it has none, or only the disk knows), and its former name."""

    old: str
    new: str
    renamed_from: str | None = None


Differences = dict[str, Difference]


def staged_against(repository: Repository, commit: str) -> Differences:
    options = ("--cached", *_RAW, *_RENAMES, "--ita-invisible-in-index")
    return _read_differences(repository.git("diff-index", *options, commit, "--"))


def between_commits(repository: Repository, first: str, last: str, *, renames: bool = True) -> Differences:
    return _read_differences(repository.git("diff-tree", "-r", *_RAW, *(_RENAMES if renames else ()), first, last))


def since_commit(work_tree: WorkTree, commit: str | None, unindexed: Iterable[str]) -> Differences:
    """What the index changes, and the `unindexed` paths, in which the disk may differ from it."""
    index = work_tree.index
    differences = staged_against(work_tree.repository, commit) if commit else all_new(index)
    for path in unindexed:
        entry = index.get(path, "") if work_tree.unstaged.get(path) != "A" else ""
        differences.setdefault(path, Difference(entry, ""))
    return differences


def all_new(entries: dict[str, str]) -> Differences:
    return {path: Difference("", entry) for path, entry in entries.items()}


def _read_differences(call: GitCall) -> Differences:
    records = iter(call.records())
    differences = {}
    for record in records:
        old_mode, new_mode, old_id, new_id, how = record[1:].split(" ")
        renamed_from = next(records) if how.startswith("R") else None
        old = "" if old_mode == "000000" else f"{old_mode} {old_id}"
        new = "" if new_mode == "000000" else f"{new_mode} {new_id}"
        differences[next(records)] = Difference(old, new, renamed_from)
    return differences


def submodules_among(differences: Differences) -> list[Skipped]:
    return [
        Skipped(path, "a submodule")
        for path, (old, new, _) in differences.items()
        if old.startswith(SUBMODULE_MODE) or new.startswith(SUBMODULE_MODE)
    ]


def changed_files(
    tree: Tree, base: str | None, differences: Differences, named: Collection[str] = ()
) -> list[FileChange]:
    """Reads both sides of each difference. `named` are the paths on the command line."""
    repository = tree.repository
    assert repository
    former_names = [each.renamed_from for each in differences.values() if each.renamed_from]
    marks = Marks(tree, base, differences, edited=touches_attributes([*differences, *former_names]))
    marks.tell_tree(named)

    before = {path: old for path, (old, _, _) in differences.items() if old and not old.startswith(SUBMODULE_MODE)}
    present = [path for path in differences if path in tree]
    stored = [] if tree.prefer_disk else [tree.entries[path] for path in present]
    repository.fetch_missing([*before.values(), *stored])
    old_blobs = load_within_limit(Tree(repository.root, before, repository), list(before))
    new_blobs = load_within_limit(tree, present)

    files = []
    for path, difference in differences.items():
        old, new, renamed_from = old_blobs.get(path), new_blobs.get(path), difference.renamed_from
        if renamed_from and old and not new:
            files.append(FileChange(renamed_from, old, None))
        elif old != new or (renamed_from and new):
            files.append(_marked(FileChange(path, old, new, renamed_from), marks))
    return settle_renames(files)


def unchanged_files(tree: Tree, base: str | None, paths: list[str], named: Collection[str]) -> list[FileChange]:
    """Those of the paths that are files. One that git does not list has no old side."""
    marks = Marks(tree, base, paths, edited=True)
    marks.tell_tree(named)
    files = []
    for path, blob in load_within_limit(tree, paths).items():
        files.append(_marked(FileChange(path, blob if tree.repository and path in tree else None, blob), marks))
    return files


def _marked(file: FileChange, marks: Marks) -> FileChange:
    if encrypts(marks.filter_at_base(file.path)):
        old, new = (blob and replace(blob, encrypted=True) for blob in (file.old, file.new))
        return replace(file, old=old, new=new)
    generated = marks.generated_at_base(file.path)
    return file if generated is None else replace(file, marked_generated=generated)


def not_yet_merged(files: list[FileChange], tree: Tree, fork: str, base_tip: str) -> list[FileChange]:
    """Without the files that are the same at the tip of the base branch, as they are after a squash merge."""
    repository = tree.repository
    assert repository
    gained = between_commits(repository, fork, base_tip, renames=False)
    candidates = [file for file in files if file.path in gained]
    at_tip = {file.path: gained[file.path].new for file in candidates}
    # Where git knows the id of ours, neither needs to be read.
    unsure = [path for path, entry in at_tip.items() if entry and tree.entries.get(path) == ""]
    repository.fetch_missing(at_tip[path] for path in unsure)
    theirs = load_within_limit(Tree(repository.root, at_tip, repository), unsure)

    merged = set()
    for file in candidates:
        if file.renamed_from and (file.renamed_from not in gained or gained[file.renamed_from].new):
            continue
        if tree.entries.get(file.path) == (at_tip[file.path] or None) or theirs.get(file.path, "") == file.new:
            merged.add(file)
    return [file for file in files if file not in merged]


def load_within_limit(tree: Tree, paths: list[str]) -> dict[str, Blob]:
    blobs: dict[str, Blob] = {}
    held = 0
    for start in range(0, len(paths), _FILES_AT_ONCE):
        for path, blob in tree.blobs(paths[start : start + _FILES_AT_ONCE]).items():
            blobs[path] = _as_source(blob) if blob.kind == "binary" and _is_source(path, blob) else blob
            held += len(blob.data)
        if held > MAX_CHANGE_BYTES:
            raise UsageError(
                f"The change holds more than {MAX_CHANGE_BYTES // 10**6} MB, the most that can be reviewed. "
                "Add generated files to .gitignore, or choose a nearer --base."
            )
    return blobs


def _is_source(path: str, blob: Blob) -> bool:
    """Most languages run a file whatever bytes its comments hold, so those must not make it pass for a binary."""
    if path.lower().endswith(_VIDEO_ENDINGS) and not blob.data[::_VIDEO_PACKET_BYTES].strip(b"G"):
        return False
    return language_of(path) is not None or blob.data.startswith(b"#!")


def _as_source(blob: Blob) -> Blob:
    return replace(blob, kind="text" if len(blob.data) == blob.size else "oversized")
