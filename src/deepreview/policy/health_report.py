"""The health report that deep-work leaves in its session receipts."""

import json
from pathlib import Path

from deepreview.policy.files import read_policy_file
from deepreview.policy.yaml_file import PolicyError
from deepreview.system.tree import Tree

_RECEIPTS = (".deep-work/sessions/*/receipt.json", ".deep-work/*/session-receipt.json")
_SHORTEST_COMMIT_NAME = 7


def fresh_health_report(tree: Tree, head: str | None) -> str | None:
    """The newest receipt's report, as JSON, if it was made at HEAD. It is only context, so a broken one is none."""
    receipts: list[Path] = [file for pattern in _RECEIPTS for file in tree.root.glob(pattern)]
    if not receipts or head is None:
        return None
    try:
        newest = max(receipts, key=lambda file: (file.lstat().st_mtime_ns, file))
        receipt = json.loads(read_policy_file(tree, newest.relative_to(tree.root).as_posix()) or b"")
        report = receipt.get("health_report") or receipt["payload"]["health_report"]
        scanned = str(report["scan_commit"])
    except (OSError, PolicyError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    fresh = len(scanned) >= _SHORTEST_COMMIT_NAME and head.startswith(scanned)
    return json.dumps(report, indent=1, ensure_ascii=False) if fresh else None
