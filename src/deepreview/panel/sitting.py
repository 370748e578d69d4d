"""One sitting of the panel: each task that is not already answered goes to its reviewers, in parallel."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from deepreview.base.answers import Usage
from deepreview.base.outcome import Attempt, Outcome, Voice
from deepreview.base.parallel import in_parallel
from deepreview.base.results import Estimate, ReviewerResult
from deepreview.base.task import Task
from deepreview.judge.findings import Judged
from deepreview.panel.answering import Answering
from deepreview.panel.budget import Budget
from deepreview.panel.caller import estimated_tokens
from deepreview.panel.choose import Panel, Seat
from deepreview.panel.progress import Progress
from deepreview.panel.routing import anchor_for, route
from deepreview.store.open_findings import OpenClaim, OpenFindings


class Job(NamedTuple):
    """A task, for the first of these seats that can answer it."""

    task: Task
    seats: tuple[Seat, ...]


class Sitting:
    def __init__(
        self, panel: Panel, tasks: Sequence[Task], answering: Answering, open_findings: OpenFindings, *, afresh: bool
    ) -> None:
        """`tasks` are all of the run's, so that open claims are routed the same way in every shard."""
        self.panel, self.answering = panel, answering
        self._open, self._afresh = open_findings, afresh
        self._routed = self._route(tasks)
        self._attempts: dict[tuple[Task, Seat], Attempt] = {}
        self._jobs: list[Job] = []

    def take_up(self, tasks: Iterable[Task]) -> list[Job]:
        """Answer what the cache can. Returns the jobs that are left, in order."""
        self._jobs = [Job(task, seats) for task in tasks for seats in self.panel.lines_for(task)]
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

    def estimates(self, pending: Iterable[Job]) -> dict[Voice, Estimate]:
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
        claims = defaultdict(list)
        for finding, made in judged:
            for voice, claim in made:
                if claim.severity != "note" and finding.severity != "note":
                    claims[finding.task, voice].append(replace(claim, earlier_id=finding.id))
        for (task, seat), attempt in list(self._attempts.items()):
            still_open = [OpenClaim(anchor_for(claim.path, task), claim) for claim in claims[task.id, seat.voice]]
            if attempt.answer and (still_open or self._routed.get((task.id, seat))):
                with self.answering.saving():
                    self._open.update(task.rule, seat.key, self._routed.get((task.id, seat), ()), still_open)

    def _route(self, tasks: Sequence[Task]) -> dict[tuple[str, Seat], list[OpenClaim]]:
        by_rule = defaultdict(list)
        for task in tasks:
            by_rule[task.rule.source, task.rule.name].append(task)
        return {
            (task_id, seat): claims
            for own in by_rule.values()
            for seat in self.panel.everyone
            for task_id, claims in route(self._open.of(own[0].rule, seat.key), own, self.answering.grounds).items()
        }

    def _earlier(self, task: Task, seat: Seat) -> Sequence[OpenClaim]:
        return () if self._afresh else self._routed.get((task.id, seat), ())

    def _recall(self, job: Job) -> bool:
        """A stand-in's answer serves too, unless a reviewer ahead of it has findings that only it can resolve."""
        for seat in job.seats:
            earlier = self._earlier(job.task, seat)
            if attempt := self.answering.recall(job.task, seat, earlier):
                self._attempts[job.task, seat] = attempt
                return True
            if earlier:
                break
        return False

    def _work(self, job: Job, progress: Progress) -> None:
        for seat in job.seats:
            progress.started(seat.voice, job.task)
            attempt = self.answering.attempt(job.task, seat, self._earlier(job.task, seat))
            self._attempts[job.task, seat] = attempt
            progress.finished(job.task, attempt)
            if attempt.answer or attempt.prompt_file or attempt.refused:
                return
