"""Which files of a change count as renamed."""

from msgspec.structs import replace

from deepreview.change.left_out import withheld
from deepreview.model.change import FileChange

# Past this many pairs of a deleted and a new file, only equal bytes make a rename.
_MAX_COMPARED_PAIRS = 10_000
_LEAST_SHARED_LINES = 0.5


def settle_renames(files: list[FileChange]) -> list[FileChange]:
    """Git sees `mv` as a rename only once it is staged, so the deleted and the new files are paired here too."""
    by_path = {file.path: file for file in sorted(files, key=lambda file: (file.path, file.new is not None))}
    deleted = [file for file in by_path.values() if file.old and file.old.size and not file.new]
    added = [file for file in by_path.values() if file.new and not file.old]
    for source, file in _pairs(deleted, added) if deleted else ():
        del by_path[source.path]
        by_path[file.path] = replace(file, old=source.old, renamed_from=source.path)
    for file in list(by_path.values()):
        # A move to where no reviewer looks is, for the review, a deletion.
        if file.renamed_from and _moved_out_of_sight(file, file.renamed_from):
            by_path[file.path] = replace(file, old=None, renamed_from=None)
            by_path.setdefault(file.renamed_from, FileChange(file.renamed_from, file.old, None))
    return list(by_path.values())


def _moved_out_of_sight(file: FileChange, former_path: str) -> bool:
    return bool(withheld(file.path) or file.secret) and not FileChange(former_path, file.old, None).secret


def _pairs(deleted: list[FileChange], added: list[FileChange]) -> list[tuple[FileChange, FileChange]]:
    by_content = {file.old.digest: file for file in deleted if file.old}
    scored = [(1.1, by_content[file.new.digest], file) for file in added if file.new and file.new.digest in by_content]
    if len(deleted) * len(added) <= _MAX_COMPARED_PAIRS:
        before = {file: set(file.old_lines) for file in deleted}
        for file in added:
            after = set(file.new_lines)
            scored += [
                (len(old & after) / max(len(old), len(after), 1), source, file) for source, old in before.items()
            ]
    pairs, taken = [], set()
    for score, source, file in sorted(scored, key=lambda entry: -entry[0]):
        if score >= _LEAST_SHARED_LINES and source not in taken and file not in taken:
            pairs.append((source, file))
            taken |= {source, file}
    return pairs
