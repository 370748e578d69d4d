"""Which task an open claim goes back with."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from deepreview.base.task import Task
from deepreview.judge.ground import Grounds
from deepreview.store.open_findings import OpenClaim


def route(claims: Iterable[OpenClaim], tasks: Sequence[Task], grounds: Grounds) -> dict[str, list[OpenClaim]]:
    """By task id. Each claim goes to one task only: of those that hold its file, the one that shows its line."""
    routed: dict[str, list[OpenClaim]] = defaultdict(list)
    for entry in claims:
        holders = [task for task in tasks if _holds(task, entry.anchor)]
        if holders:
            claim = grounds.ground(entry.claim, holders[0].files)
            showing = (
                task
                for task in holders
                for row in task.excerpts.get(claim.path or "", ())
                if row.number == claim.line and (row.mark == "-") == claim.removed
            )
            routed[next(showing, holders[0]).id].append(entry)
    return routed


def anchor_for(path: str | None, task: Task) -> str:
    return path if path in task.paths else task.paths[0] if task.files else ""


def _holds(task: Task, anchor: str) -> bool:
    return any(anchor in (file.path, file.renamed_from) for file in task.files) if task.files else not anchor
