"""Dismissing findings from a conversation, by the person or by the agent."""

import re
from collections.abc import Sequence
from pathlib import Path

from deepreview.dismiss import dismiss
from deepreview.model.options import Options
from deepreview.policy.dismissals import DISMISSALS
from deepreview.problems import UsageError
from deepreview.text.strings import one_line

USAGE = "/deep-review dismiss ID… --reason TEXT"
_WHOLE_ID = re.compile(r"[0-9a-fA-F]{10},?")


def dismiss_as_typed(folder: Path, line: str) -> str:
    """`line` is what follows `dismiss`. It is not split like a shell line, since a reason may hold an apostrophe."""
    before, *after = re.split(r"(?:^|\s)--reason(?:[\s=]|$)", line, maxsplit=1)
    words = before.split()
    ids = words if after else words[:1]
    while words[len(ids) :] and _WHOLE_ID.fullmatch(words[len(ids)]):
        ids.append(words[len(ids)])
    reason = (after[0] if after else " ".join(words[len(ids) :])).strip()
    if quoted := re.fullmatch(r"""(["'])(.*)\1""", reason, re.DOTALL):
        reason = quoted[2]
    if not ids or not reason.strip():
        raise UsageError(f"Give the finding's id, and a reason for the team to read: {USAGE}")
    return dismiss_findings(folder, [finding_id.rstrip(",") for finding_id in ids], reason)


def dismiss_findings(folder: Path, ids: Sequence[str], reason: str) -> str:
    """Returns what to show to the person."""
    lines = []
    for finding, is_new in dismiss(Options(folder=folder), ids, reason):
        facts = (finding.severity, finding.place, one_line(finding.title))
        lines.append("  ".join(filter(None, ("Dismissed" if is_new else "Already dismissed", *facts))))
    return "\n".join([*lines, f"Reason: {one_line(reason)}", f"Commit {DISMISSALS} to share it; edit that to undo it."])
