"""Which files go to no reviewer, and why."""

import re
from collections.abc import Sequence

from deepreview.model.change import FileChange
from deepreview.text.globs import Globs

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
        blob = file.new or file.old
        if blob and blob.kind == "binary":
            return "binary, though it was text before" if file.old and file.old.kind == "text" else "binary"
        # Moving reviewed code into a place that is left out is itself worth a look.
        if file.renamed_from and not self.by_name(file.renamed_from):
            return None
        return self.by_name(file.path)
