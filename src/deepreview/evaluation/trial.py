"""Puts cases through the real review: each reviewer alone, and then the panel, from the answers already given."""

import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from deepreview.evaluation.cases import Case
from deepreview.evaluation.entrants import Entrant
from deepreview.evaluation.host import hand_to_host
from deepreview.evaluation.results import Attempt, Waiting
from deepreview.evaluation.scoring import judge_findings
from deepreview.evaluation.scratch import BASE_BRANCH, ScratchSpace
from deepreview.model.answers import Usage
from deepreview.model.options import Options
from deepreview.model.results import Estimate, Result
from deepreview.model.rules import GENERAL
from deepreview.panel.budget import Budget
from deepreview.prompts.templates import prompt_version
from deepreview.review import run_review
from deepreview.store.records import read_record, write_record
from deepreview.text.encoding import digest

# A reviewer that fails this often without finishing once is probably not logged in, or hangs.
MAX_FAILURES = 4


class _Bill(Struct, frozen=True):
    """What one reviewer's answer to one case cost. The cache keeps answers without their price."""

    usage: Usage = Usage()
    seconds: float = 0.0
    finished: bool = False


class Trials:
    """Its methods are called from several threads at once."""

    def __init__(
        self, scratch: ScratchSpace, cache: Path, budget: Budget, *, checkouts: Path, timeout: float, afresh: bool
    ) -> None:
        self._scratch, self._cache, self._budget, self._checkouts = scratch, cache, budget, checkouts
        self._timeout, self._afresh = timeout, afresh
        self._lock = threading.Lock()
        self._failures: Counter[Entrant] = Counter()
        self._working: set[Entrant] = set()
        self.spent = Usage()

    def estimate(self, case: Case, panel: Sequence[Entrant]) -> Estimate:
        with self._scratch.repository(case) as root:
            options = replace(self._options(root, case, panel), no_cache=self._afresh, dry_run=True)
            return run_review(options, budget=self._budget).estimate or Estimate(0, 0)

    def alone(self, case: Case, entrant: Entrant) -> Attempt:
        """Alone, since a finding that merged with another reviewer's takes that one's place and severity."""
        hopeless = self._failures[entrant] >= MAX_FAILURES and entrant not in self._working
        # A repository for each review, so that no reviewer can read the report of another.
        with self._scratch.repository(case) as root:
            options = replace(self._options(root, case, [entrant]), no_cache=self._afresh)
            result = run_review(options, budget=Budget(max_calls=0) if hopeless else self._budget)
            waiting = self._hand_to_host(case, entrant, result, root) if entrant.is_host else ()
        if waiting:
            return Attempt(outcome="unfinished", reason="The host has not answered.", waiting=waiting)
        attempt = _attempt(case, result)
        if hopeless and not attempt.finished:
            attempt = replace(attempt, reason=f"It was not asked again after {MAX_FAILURES} failures and no answer.")
        with self._lock:
            self.spent += result.usage
            if attempt.finished:
                self._working.add(entrant)
            elif not self._budget.reached:
                self._failures[entrant] += 1
        bill = self._settle(case, entrant, _Bill(result.usage, result.reviewers[0].seconds, attempt.finished))
        return replace(attempt, usage=bill.usage, seconds=bill.seconds)

    def together(self, case: Case, panel: Sequence[Entrant], attempts: Sequence[Attempt]) -> Attempt:
        """A panel's reviewers work at the same time, so it takes as long as the slowest."""
        if not all(attempt.finished for attempt in attempts):
            joint = Attempt(outcome="unfinished", reason="Not every reviewer finished.")
        elif len(attempts) == 1:
            joint = attempts[0]
        else:
            with self._scratch.repository(case) as root:
                joint = _attempt(case, run_review(self._options(root, case, panel), budget=Budget(max_calls=0)))
        usage = sum((attempt.usage for attempt in attempts), Usage())
        return replace(joint, usage=usage, seconds=max(attempt.seconds for attempt in attempts))

    def _options(self, root: Path, case: Case, panel: Sequence[Entrant]) -> Options:
        return Options(
            folder=root,
            base=BASE_BRANCH,
            rules=(GENERAL,),
            reviewers=tuple(entrant.spec for entrant in panel if entrant.id.stance == "standard"),
            adversaries=tuple(entrant.spec for entrant in panel if entrant.id.stance == "adversarial"),
            jobs=1,
            timeout=self._timeout,
            cache_dir=self._folder(case),
        )

    def _hand_to_host(self, case: Case, entrant: Entrant, result: Result, root: Path) -> tuple[Waiting, ...]:
        cache = self._folder(case)
        # The checkout's name tells nothing of the case.
        return hand_to_host(result, root, self._checkouts / digest(str(cache), entrant.key)[:12], cache)

    def _folder(self, case: Case) -> Path:
        """A cache for each case, or one case's findings would be followed up in the next."""
        return self._cache / "eval" / digest(case.key, prompt_version())[:32]

    def _settle(self, case: Case, entrant: Entrant, now: _Bill) -> _Bill:
        path = self._folder(case) / "bills" / digest(entrant.key)[:32]
        earlier = read_record(path, _Bill) or _Bill()
        if not now.usage.calls:
            return earlier
        if not earlier.finished:
            now = _Bill(earlier.usage + now.usage, round(earlier.seconds + now.seconds, 2), now.finished)
        if now.finished or not earlier.finished:
            # Where this fails the answer was not saved either, so the next run pays and counts again.
            with suppress(OSError):
                write_record(path, now)
        return now


def _attempt(case: Case, result: Result) -> Attempt:
    causes = [reviewer.error or result.summary for reviewer in result.reviewers if reviewer.status != "done"]
    causes += [task.reason or result.summary for task in result.tasks if task.status == "incomplete"]
    # An error in an old policy file has a path, and does not touch the `general` review.
    causes += [problem.message for problem in result.problems if problem.level == "error" and not problem.path]
    return Attempt(outcome="unfinished", reason=causes[0]) if causes else judge_findings(case, result.findings)
