"""Which task an open finding goes with: of its rule's tasks that hold its file, the one that shows its line."""

from collections import defaultdict
from collections.abc import Iterable

from deepreview.findings.standing import RuleKey, Standing, rule_key
from deepreview.model.answers import Claim
from deepreview.model.task import Task


class Routes:
    def __init__(self, tasks: Iterable[Task]) -> None:
        self._by_path: dict[tuple[RuleKey, str | None], list[Task]] = defaultdict(list)
        self._first_group: dict[RuleKey, Task] = {}
        for task in tasks:
            rule = rule_key(task.rule)
            if task.rule.strategy != "individual":
                self._first_group.setdefault(rule, task)
            for file in task.files:
                for name in {file.path, file.renamed_from or file.path}:
                    self._by_path[rule, name].append(task)

    def task_of(self, standing: Standing) -> Task | None:
        """None where its file is in no task of its rule any more."""
        paths = [standing.claim.path, *(sides.path for sides in standing.history.sighting.about)]
        for path in paths:
            if holders := self._by_path.get((standing.rule, path)):
                return next((task for task in holders if _shows(task, standing.claim)), holders[0])
        return self._first_group.get(standing.rule)


def _shows(task: Task, claim: Claim) -> bool:
    rows = task.excerpts.get(claim.path or "", ())
    return any(row.number == claim.line and (row.mark == "-") == claim.removed for row in rows)
