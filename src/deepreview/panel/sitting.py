"""One sitting of the panel: each task that is not already answered goes to its reviewers, in parallel."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from deepreview.findings.findings import Judged, merge_outcome
from deepreview.model.answers import Claim, Usage
from deepreview.model.outcome import Attempt, Outcome, ReviewerId
from deepreview.model.results import Estimate, ReviewerResult
from deepreview.model.task import Task
from deepreview.panel.answering import Answering
from deepreview.panel.budget import Budget
from deepreview.panel.caller import estimated_tokens
from deepreview.panel.choose import Panel, PanelMember
from deepreview.panel.progress import Progress
from deepreview.panel.routing import anchor_for, route
from deepreview.store.open_findings import OpenClaim, OpenFindings
from deepreview.system.parallel import in_parallel


class Job(NamedTuple):
    """A task, for the first of these seats that can answer it."""

    task: Task
    seats: tuple[PanelMember, ...]


class Sitting:
    def __init__(
        self, panel: Panel, tasks: Sequence[Task], answering: Answering, open_findings: OpenFindings, *, afresh: bool
    ) -> None:
        """`tasks` are all of the run's, so that open claims are routed the same way in every shard."""
        self.panel, self.answering = panel, answering
        self._open, self._afresh = open_findings, afresh
        self._routed = self._route(tasks)
        self._attempts: dict[tuple[Task, PanelMember], Attempt] = {}
        self._jobs: list[Job] = []
        # What is stored as open for each task and seat, as this run changes it.
        self._held = dict(self._routed)
        self._holding = threading.Lock()

    def take_up(self, tasks: Iterable[Task]) -> list[Job]:
        """Answer what the cache can. Returns the jobs that are left, in order."""
        self._jobs = [
            job for task in tasks for seats in self.panel.lines_for(task) for job in self._jobs_for(task, seats)
        ]
        return [job for job in self._jobs if not self._recall(job)]

    def run(self, pending: Sequence[Job], at_once: int, budget: Budget, progress: Progress) -> None:
        waiting = Counter(job.seats[0].voice for job in pending)
        voices = {seat.voice: waiting[seat.voice] for seat in self.panel.everyone}
        progress.begin(self.answering.prompter.change, voices, len(self._jobs) - len(pending))
        # When not everything may be paid for, `general` must not lose a race for what is left.
        first = [job for job in pending if job.task.rule.is_general] if budget.may_run_out(len(pending)) else []
        for jobs in (first, pending[len(first) :]):
            in_parallel(lambda job: self._work(job, progress), jobs, at_once, budget.cancel)

    def outcomes(self, tasks: Iterable[Task], unstarted: str) -> list[Outcome]:
        """`unstarted` is what to say of a job that nobody got to."""
        attempts = defaultdict(list)
        for task, seats in self._jobs:
            tried = any((task, seat) in self._attempts for seat in seats)
            for seat in seats:
                error = None if tried or seat is not seats[0] else unstarted
                attempt = self._attempts.get((task, seat)) or self.answering.unanswered(
                    task, seat, self._earlier(task, seat), error
                )
                if attempt.answer or attempt.error or attempt.left_open:
                    attempts[task].append(attempt)
        return [Outcome(task, tuple(attempts[task])) for task in tasks]

    def estimates(self, pending: Iterable[Job]) -> dict[ReviewerId, Estimate]:
        sizes = defaultdict(list)
        for task, (seat, *_) in pending:
            if seat.reviewer:
                sizes[seat.voice].append(
                    estimated_tokens(self.answering.prompt(task, seat, self._earlier(task, seat)).text)
                )
        return {seat.voice: Estimate(len(sizes[seat.voice]), sum(sizes[seat.voice])) for seat in self.panel.everyone}

    def reviewer_results(self, outcomes: Sequence[Outcome]) -> list[ReviewerResult]:
        caller, results = self.answering.caller, []
        for seat in self.panel.everyone:
            own = [attempt for outcome in outcomes for attempt in outcome.attempts if attempt.voice == seat.voice]
            answered = any(attempt.answer for attempt in own)
            error = next((attempt.error for attempt in own if attempt.error), None)
            results.append(
                ReviewerResult(
                    name=seat.voice.name,
                    stance=seat.voice.stance,
                    status=("partial" if error else "done") if answered else "not_performed" if error else "unused",
                    error=error,
                    usage=caller.usage.get(seat, Usage()),
                    seconds=round(caller.seconds.get(seat, 0), 2),
                )
            )
        absent = (
            ReviewerResult(name=voice.name, stance=voice.stance, status="not_performed", error="It is not installed.")
            for voice in self.panel.absent
        )
        return [*results, *absent]

    def remember(self, judged: Iterable[Judged]) -> None:
        """Record what each reviewer that answered now has open, under the ids that the user sees."""
        claims = _open_claims(judged)
        for task, seats in self._jobs:
            answered = [seat for seat in seats if (a := self._attempts.get((task, seat))) and a.answer]
            for seat in seats if answered and self._afresh else answered:
                self._hold(task, seat, claims[task.id, seat.voice])

    def _hold(self, task: Task, seat: PanelMember, claims: Sequence[Claim]) -> None:
        still_open = [OpenClaim(anchor_for(claim.path, task), claim) for claim in claims]
        with self._holding, self.answering.saving():
            if still_open != (before := self._held.get((task.id, seat), [])):
                self._held[task.id, seat] = still_open
                self._open.update(task.rule, seat.key, before, still_open)

    def _jobs_for(self, task: Task, seats: tuple[PanelMember, ...]) -> list[Job]:
        """Only the reviewer that raised a finding can resolve it, so one that has any open is asked first."""
        holders = [seat for seat in seats if self._earlier(task, seat)]
        others = [seat for seat in seats if seat not in holders]
        return [Job(task, (*holders[:1], *others)), *(Job(task, (seat,)) for seat in holders[1:])]

    def _route(self, tasks: Sequence[Task]) -> dict[tuple[str, PanelMember], list[OpenClaim]]:
        by_rule, whole_change = defaultdict(list), not self.answering.prompter.change.named
        for task in tasks:
            by_rule[task.rule.source, task.rule.name].append(task)
        return {
            (task_id, seat): claims
            for own in by_rule.values()
            for seat in self.panel.everyone
            for task_id, claims in route(
                self._open.of(own[0].rule, seat.key), own, self.answering.locator, whole_change=whole_change
            ).items()
        }

    def _earlier(self, task: Task, seat: PanelMember) -> Sequence[OpenClaim]:
        return () if self._afresh else self._routed.get((task.id, seat), ())

    def _recall(self, job: Job) -> bool:
        """A later seat's answer serves too, if it was given in the place of this job's first."""
        task, (first, *_) = job
        for seat in job.seats:
            stood_in = seat is first or (
                not self._earlier(task, first) and self.answering.has_stood_in(task, seat, first)
            )
            if stood_in and (attempt := self.answering.recall(task, seat, self._earlier(task, seat))):
                self._attempts[task, seat] = attempt
                return True
        return False

    def _work(self, job: Job, progress: Progress) -> None:
        task = job.task
        for seat in job.seats:
            progress.started(seat.voice, task)
            attempt = self._attempts[task, seat] = self.answering.attempt(task, seat, self._earlier(task, seat))
            if attempt.answer:
                # At once, and not only at the end: a run that is killed must not forget what it found.
                alone = _open_claims(merge_outcome(Outcome(task, (attempt,)), self.answering.locator))
                self._hold(task, seat, alone[task.id, seat.voice])
                first = self.panel.lines_for(task)[0][0]
                if len(job.seats) > 1 and seat is not first:
                    self.answering.note_stand_in(task, seat, first)
            progress.finished(task, attempt)
            if attempt.answer or attempt.prompt_file or attempt.refused:
                return


def _open_claims(judged: Iterable[Judged]) -> dict[tuple[str | None, ReviewerId], list[Claim]]:
    """By task id and reviewer."""
    claims = defaultdict(list)
    for finding, made in judged:
        for voice, claim in made:
            if claim.severity != "note" and finding.severity != "note":
                claims[finding.task, voice].append(replace(claim, earlier_id=finding.id))
    return claims
