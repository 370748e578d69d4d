"""The edits that a change makes to the policy that judges it."""

import re
from collections.abc import Iterable

from deepreview.model.change import Change, FileChange
from deepreview.model.results import PolicyEdit
from deepreview.model.rules import Rule
from deepreview.policy.dismissals import DISMISSALS, parse_dismissals
from deepreview.policy.yaml_file import PolicyError
from deepreview.text.strings import one_line

_POLICY_FILE = re.compile(
    r"(.*/)?(\.deepreview|\.deepschema\.[^/]+\.yml)"
    r"|\.deepwork/(schemas/.+|jobs/[^/]+/job\.yml)"
    r"|\.deep-review(/(config\.yaml|rules\.yaml|fitness\.json|dismissed\.yaml|contracts/[^/]+))?",
    re.DOTALL,
)


def policy_edits(change: Change, rules: Iterable[Rule], read_as_policy: set[str], *, applied: bool) -> list[PolicyEdit]:
    """`read_as_policy` holds the paths that loading the policy opened, so also the targets of symlinks."""
    scripts = " ".join(rule.precompute for rule in rules if rule.precompute)
    edits = []
    for file in sorted((*change.files, *change.withheld, *change.unnamed), key=lambda file: file.path):
        if file.old == file.new and not file.renamed_from:
            continue
        names = [file.path, file.renamed_from or file.path]
        if any(_POLICY_FILE.fullmatch(name) or name in read_as_policy or f"./{name}" in scripts for name in names):
            edits += [PolicyEdit(file.path, summary, applied) for summary in _new_dismissals(file) or [_how(file)]]
    return edits


def _how(file: FileChange) -> str:
    if file.renamed_from:
        return f"renamed from {file.renamed_from}"
    return "added" if file.old is None else "deleted" if file.new is None else "edited"


def _new_dismissals(file: FileChange) -> list[str]:
    if file.path != DISMISSALS:
        return []
    try:
        before, after = (parse_dismissals(blob.data if blob else b"") for blob in (file.old, file.new))
    except PolicyError:
        return []
    return [
        f'dismisses the {entry.severity} "{one_line(entry.title, 120)}": {one_line(entry.reason, 200)}'
        for entry in after
        if entry not in before
    ]
