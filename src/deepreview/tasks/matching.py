"""Matches rules to changed files, and gives each task its id."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import sha1, sha256

from msgspec.structs import replace

from deepreview.change.left_out import withheld
from deepreview.model.change import Change, FileChange
from deepreview.model.rules import Rule
from deepreview.model.task import Task
from deepreview.system.tree import Tree
from deepreview.text.encoding import digest
from deepreview.text.globs import Globs

ID_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,119}"

Files = tuple[FileChange, ...]


def make_tasks(change: Change, rules: Iterable[Rule], focus: str = "") -> list[Task]:
    """The tasks of the rules whose globs match the change. A renamed file matches by either name."""
    everything = tuple(file for file in change.files if file.new)
    by_name = {file.renamed_from: [file] for file in everything if file.renamed_from}
    for file in everything:
        by_name.setdefault(file.path, []).append(file)
    names = sorted(by_name)
    digests: dict[Files, str] = {}

    tasks = []
    for rule in rules:
        start, end = (bisect_left(names, rule.folder + edge) for edge in "/0") if rule.folder else (0, len(names))
        if start == end:
            continue
        globs = Globs(rule.include, rule.exclude, rule.folder)
        matched = {file.path: file for name in globs.filter(names[start:end]) for file in by_name[name]}
        if matched:
            files = everything if rule.strategy == "all_changed_files" else tuple(matched[p] for p in sorted(matched))
            unchanged = _unchanged(change, globs, rule) if rule.unchanged_matching_files else {}
            tasks += tasks_for(rule, files, focus, unchanged, digests)
    return tasks


def tasks_for(
    rule: Rule,
    files: Sequence[FileChange],
    focus: str = "",
    unchanged: dict[str, str] | None = None,
    digests: dict[Files, str] | None = None,
) -> list[Task]:
    """A rule applied to these files, whatever its globs say. `unchanged` maps paths to the ids of their contents."""
    unchanged, digests = unchanged or {}, {} if digests is None else digests
    by_content = rule.invalidates_on == "file_content"
    basis = digest(replace(rule, line=0), focus, unchanged if by_content else None)
    names = tuple(unchanged)
    tasks = []
    for group in [(file,) for file in files] if rule.strategy == "individual" else [tuple(files)]:
        # Many rules may each take every changed file, so a group is hashed once.
        if by_content and group not in digests:
            digests[group] = _hash("\0".join(file.fingerprint for file in group))
        judged = digests[group] if by_content else _hash("\0".join(file.path for file in group))
        identifier = task_id(rule, group, basis + judged)
        tasks.append(Task(id=identifier, rule=rule, files=group, basis=basis, focus=focus, unchanged=names))
    return tasks


def task_id(rule: Rule, files: Files, key: str) -> str:
    """A readable name, and 128 bits of the hash of `key`."""
    name = _slug(rule.name) or "rule"
    file = _slug(files[0].path.rpartition("/")[2]) if len(files) == 1 else ""
    return f"{name}--{file}--{_hash(key)[:32]}" if file else f"{name}--{_hash(key)[:32]}"


@lru_cache(maxsize=1024)
def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9._]+", "-", name)[:40].strip("._-")


def _hash(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()


def _unchanged(change: Change, globs: Globs, rule: Rule) -> dict[str, str]:
    tree = change.tree
    paths = [
        path for path in globs.filter(tree.under(rule.folder)) if path not in change.by_path and not withheld(path)
    ]
    return {path: tree.blob_id(path) or _id_once_committed(tree, path) for path in paths}


def _id_once_committed(tree: Tree, path: str) -> str:
    """The id that git will give a file, so that committing it ends no pass."""
    blob = tree.blob(path)
    if blob is None or len(blob.data) != blob.size:
        return blob.digest if blob else ""
    return sha1(b"blob %d\0" % blob.size + blob.data, usedforsecurity=False).hexdigest()
