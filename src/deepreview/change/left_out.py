"""Which files go to no reviewer, and why."""

import re
from collections.abc import Sequence

from deepreview.code.file_kinds import forbids_edits
from deepreview.code.languages import language_of
from deepreview.model.change import FileChange
from deepreview.system.filters import is_lfs_pointer
from deepreview.text.globs import Globs
from deepreview.text.notebook import is_notebook

SECRET = "holds secrets, so its content goes into no prompt"

_LOCK_FILES = {
    *("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "bun.lockb", "packages.lock.json"),
    *("go.sum", "go.work.sum", "Package.resolved", ".terraform.lock.hcl", "pylock.toml", "conda-lock.yml"),
}
_WITHHELD = {
    ".deep-review/dismissed.yaml": "dismissals go to no reviewer",
    ".deep-review/entropy-log.jsonl": "written by deepreview",
    ".deep-review/recurring-findings.json": "written by deepreview",
}


def withheld(path: str) -> str | None:
    """Why a file is kept out of every task and cache key."""
    if not path.startswith(".deep-review/"):
        return None
    if re.fullmatch(r"\.deep-review/contracts/[^/]+\.ya?ml", path):
        return "a contract, of which reviewers get only the criteria"
    return _WITHHELD.get(path)


class LeftOut:
    """What the `general` review and the built-in checks pass over. A rule that names such a file still fires."""

    def __init__(self, exclude: Sequence[str]) -> None:
        self._excluded = Globs(exclude)

    def by_name(self, path: str) -> str | None:
        *folders, name = path.split("/")
        if "vendor" in folders or "node_modules" in folders:
            return "third-party code"
        if name.endswith(".min.js") or ".generated." in name:
            return "generated"
        if name.endswith((".lock", ".lockfile")) or name in _LOCK_FILES:
            return "a lock file"
        return "excluded by the config" if self._excluded.matches(path) else None

    def reason(self, file: FileChange) -> str | None:
        if file.secret:
            return SECRET
        if _is_in_lfs(file):
            return "held by Git LFS"
        blob = file.new or file.old
        if blob and blob.kind == "binary":
            return "binary, though it was text before" if file.old and file.old.kind == "text" else "binary"
        if file.never_left_out:
            return None
        if _only_outputs_differ(file):
            return "a notebook in which only outputs or metadata changed"
        if file.renamed_from:
            # Moving reviewed code into a place that is left out is itself worth a look.
            return self.by_name(file.renamed_from) and self.by_name(file.path)
        return self.by_name(file.path) or ("marked as generated at the base" if _is_generated(file) else None)


def _is_in_lfs(file: FileChange) -> bool:
    """Source code that a pointer has replaced is gone from git, which a reviewer should see."""
    replaced_source = file.old is not None and not is_lfs_pointer(file.old) and language_of(file.path) is not None
    return is_lfs_pointer(file.new or file.old) and not replaced_source


def _only_outputs_differ(file: FileChange) -> bool:
    if not (is_notebook(file.path) and file.old and file.new) or file.renamed_from or file.old == file.new:
        return False
    return file.old.kind == file.new.kind == "text" and not file.edits


def _is_generated(file: FileChange) -> bool:
    """A header counts only if the base has it too, and the change has not taken it out."""
    if file.marked_generated is not None:
        return file.marked_generated
    return file.old is not None and all(forbids_edits(blob.data) for blob in (file.old, file.new) if blob)
