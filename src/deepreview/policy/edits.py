"""The edits that a change makes to the policy that judges it."""

import re
from collections.abc import Iterable

from deepreview.model.change import Change, FileChange
from deepreview.model.results import PolicyEdit
from deepreview.model.rules import Rule
from deepreview.policy.dismissals import DISMISSALS, parse_dismissals
from deepreview.policy.yaml_file import PolicyError
from deepreview.system.tree import OutsideProjectError, Tree
from deepreview.text.strings import one_line

_POLICY_FILE = re.compile(
    r"(.*/)?(\.deepreview|REVIEW\.md|\.deepschema\.[^/]+\.yml)"
    r"|\.deepwork/(schemas/.+|jobs/[^/]+/job\.yml)"
    r"|\.deep-review(/(config\.yaml|rules\.yaml|fitness\.json|dismissed\.yaml|contracts/[^/]+))?",
    re.DOTALL,
)
_POLICY_FOLDER = re.compile(r"\.deep-review(/contracts)?|\.deepwork(/schemas(/.+)?|/jobs(/[^/]+)?)?", re.DOTALL)


def policy_edits(change: Change, rules: Iterable[Rule], read_as_policy: set[str], *, applied: bool) -> list[PolicyEdit]:
    """`read_as_policy` holds the paths that loading the policy opened, so also the targets of symlinks."""
    scripts = " ".join(rule.precompute for rule in rules if rule.precompute)
    files = sorted((*change.files, *change.withheld, *change.unnamed), key=lambda file: file.path)
    gone = [file.renamed_from or file.path for file in files if file.renamed_from or not file.new]
    behind_links = _behind_links(change.tree, gone)
    policy = read_as_policy | behind_links.keys()
    edits = []
    for file in files:
        if file.old == file.new and not file.renamed_from:
            continue
        names = [file.path, file.renamed_from or file.path]
        if any(_POLICY_FILE.fullmatch(name) or name in policy or f"./{name}" in scripts for name in names):
            holds_dismissals = behind_links.get(file.path, file.path) == DISMISSALS
            summaries = _new_dismissals(file) if holds_dismissals else []
            edits += [PolicyEdit(file.path, summary, applied) for summary in summaries or [_how(file)]]
    return edits


def _behind_links(tree: Tree, gone: list[str]) -> dict[str, str]:
    """Each link and target that a policy file's name leads to, with that name, whether or not this run loads it."""
    found: dict[str, str] = {}
    pending = [path for path in tree.entries if ".deep" in path or path.endswith("REVIEW.md")]
    while pending:
        name = pending.pop()
        is_folder = _POLICY_FOLDER.fullmatch(name)
        if not is_folder and not _POLICY_FILE.fullmatch(name):
            continue
        try:
            *links, target = tree.trace(name)
        except OutsideProjectError:
            continue
        if is_folder and links and target not in found:
            prefix = f"{target}/" if target else ""
            inside = [*tree.under(target), *(path for path in gone if path.startswith(prefix))]
            pending += [f"{name}/{path.removeprefix(prefix)}" for path in inside]
        if links:
            found.update(dict.fromkeys([*links, target], name))
    return found


def _how(file: FileChange) -> str:
    if file.renamed_from:
        return f"renamed from {file.renamed_from}"
    return "added" if file.old is None else "deleted" if file.new is None else "edited"


def _new_dismissals(file: FileChange) -> list[str]:
    try:
        before, after = (parse_dismissals(blob.data if blob else b"") for blob in (file.old, file.new))
    except PolicyError:
        return []
    return [
        f'dismisses the {entry.severity} "{one_line(entry.title, 120)}": {one_line(entry.reason, 200)}'
        for entry in after
        if entry not in before
    ]
