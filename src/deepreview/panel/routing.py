"""Which task an open claim goes back with."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from deepreview.findings.ground import QuoteLocator
from deepreview.model.answers import Claim
from deepreview.model.task import Task
from deepreview.store.open_findings import OpenClaim


def route(
    claims: Iterable[OpenClaim], tasks: Sequence[Task], locator: QuoteLocator, *, whole_change: bool = True
) -> dict[str, list[OpenClaim]]:
    """By task id. Each claim goes to one task only: of those that hold its file, the one that shows its line."""
    routed: dict[str, list[OpenClaim]] = defaultdict(list)
    for entry in claims:
        holders = [task for task in tasks if _holds(task, entry.anchor)]
        if not holders and _has_vanished(entry, locator):
            holders = [task for task in tasks if ground_again(entry, task, locator).grounded]
        if not holders and whole_change and entry.anchor != entry.claim.path:
            # It is about a file outside the change, and only borrowed one that has since left it.
            holders = [task for task in tasks if task.rule.strategy != "individual"]
        if holders:
            claim = ground_again(entry, holders[0], locator)
            showing = (
                task
                for task in holders
                for row in task.excerpts.get(claim.path or "", ())
                if row.number == claim.line and (row.mark == "-") == claim.removed
            )
            routed[next(showing, holders[0]).id].append(entry)
    return routed


def ground_again(entry: OpenClaim, task: Task, locator: QuoteLocator) -> Claim:
    """The claim as it stands now. It is grounded only if its code is still as it was: present, or removed."""
    claim = locator.ground(entry.claim, task.files)
    if not claim.grounded and _has_vanished(entry, locator):
        # Git knows of no rename when both names are newer than the base.
        claim = locator.ground(replace(entry.claim, path=None), [file for file in task.files if file.old is None])
    return replace(entry.claim, grounded=False) if claim.grounded is False else claim


def _has_vanished(entry: OpenClaim, locator: QuoteLocator) -> bool:
    return bool(entry.claim.grounded) and locator.file(entry.claim.path) is None


def anchor_for(path: str | None, task: Task) -> str:
    return path if path in task.paths else task.paths[0] if task.files else ""


def _holds(task: Task, anchor: str) -> bool:
    return any(anchor in (file.path, file.renamed_from) for file in task.files) if task.files else not anchor
