"""Decides which calls a run needs, and makes them side by side."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple
from zlib import crc32

from deepreview.findings.routing import Routes
from deepreview.findings.standing import Standing, rule_key
from deepreview.model.answers import Answer
from deepreview.model.events import Asked
from deepreview.model.outcome import Attempt, Outcome
from deepreview.model.task import Task
from deepreview.open_findings import OpenFindings
from deepreview.panel.choose import Panel, PanelMember
from deepreview.panel.client import ReviewerClient
from deepreview.panel.follow_up import FollowUps, label_of
from deepreview.panel.question import Question
from deepreview.panel.rounds import Rounds
from deepreview.panel.task_reviewer import TaskReviewer
from deepreview.prompts.precompute import precompute
from deepreview.prompts.prompt import Prompter
from deepreview.reviewers.protocol import ReviewerError
from deepreview.store.answers import Answered
from deepreview.tasks.split import split_all
from deepreview.text.encoding import digest
from deepreview.text.strings import count
from deepreview.workspace import Workspace


class Review(NamedTuple):
    """A task, for the first of these reviewers that can answer it."""

    task: Task
    members: tuple[PanelMember, ...]


class FollowUp(NamedTuple):
    member: PanelMember
    findings: tuple[Standing, ...]


class Scheduler:
    """Making one answers what the cache can. `pending` is what is left, with `general` first."""

    def __init__(
        self,
        workspace: Workspace,
        panel: Panel,
        tasks: Sequence[Task],
        prompter: Prompter,
        client: ReviewerClient,
        open_findings: OpenFindings,
    ) -> None:
        self._workspace, self._panel, self._client, self._open = workspace, panel, client, open_findings
        ledger = open_findings.ledger
        general = next((task for task in tasks if task.rule.is_general), None)
        self.rounds = Rounds(workspace, ledger, general) if general else None
        self.parts = split_all(tasks, prompter)
        self._reviewer = TaskReviewer(prompter, client, ledger, self.rounds)
        self._follow_ups = FollowUps(workspace, client, ledger, [task.rule for task in tasks])
        self.attempts: dict[tuple[Task, PanelMember], Attempt] = {}
        self.follow_up_attempts: list[Attempt] = []

        # Every shard looks at all tasks, so that all agree on which findings need a follow-up.
        reviews = [Review(task, members) for task in self.parts for members in panel.lines_for(task)]
        unanswered = [review for review in reviews if not self._recall(review)]
        self._earlier: dict[tuple[Task | None, PanelMember], list[Standing]] = defaultdict(list)
        routes = Routes(self.parts)
        for standing in open_findings.undismissed():
            self._earlier[routes.task_of(standing), panel.by_digest[standing.history.reviewer]].append(standing)
        shown = {s.history.key for task, members in unanswered for s in self._earlier[task, members[0]]}
        follow_ups = self._follow_ups_needed(but_for=shown)

        self.tasks = [task for task in self.parts if self._is_in_shard(task.id)]
        self._reviews = [review for review in reviews if self._is_in_shard(review.task.id)]
        self.pending: list[Review | FollowUp] = [review for review in unanswered if self._is_in_shard(review.task.id)]
        self.cached = len(self._reviews) - len(self.pending)
        asked = [job.task for job in self.pending if isinstance(job, Review)]
        prompter.precomputed = precompute(asked, workspace.change.root, untrusted=workspace.options.untrusted)
        self.pending += [job for job in follow_ups if self._is_in_shard(job.member.digest)]

    def questions(self) -> Iterator[tuple[PanelMember, Question[Answer]]]:
        """What `run` would ask, if every reviewer answers at the first try."""
        for job in self.pending:
            member = _first_member(job)
            # A reviewer that cannot be reached says so in the real run.
            with suppress(ReviewerError):
                if isinstance(job, Review):
                    askings = self._reviewer.questions(job.task, member, self._earlier[job.task, member])
                    yield from ((member, question) for _, question in askings)
                else:
                    yield from ((member, question) for question in self._follow_ups.questions(*job))

    def waiting_for_each(self) -> Counter[PanelMember]:
        return Counter(map(_first_member, self.pending))

    def run(self) -> None:
        if self.pending:
            self._open.ledger.keep_code()
        # When not everything may be paid for, `general` must not lose a race for what is left.
        first = [job for job in self.pending if isinstance(job, Review) and job.task.rule.is_general]
        first = first if self._client.budget.may_run_out(len(self.pending)) else []
        self._client.each(self._work, first)
        self._client.each(self._work, self.pending[len(first) :])
        if self.pending and not self._workspace.options.shard:
            # What did not fit into a review's prompt, or came with another run's answer.
            asked = {s.history.key for job in self.pending if isinstance(job, FollowUp) for s in job.findings}
            failed = self.failed_members()
            leftover = [job for job in self._follow_ups_needed(but_for=asked) if job.member not in failed]
            self._client.each(self._work, leftover)

    def failed_members(self) -> set[PanelMember]:
        failed = {attempt.reviewer for attempt in (*self.attempts.values(), *self.follow_up_attempts) if attempt.error}
        return {member for member in self._panel.everyone if member.id in failed}

    def outcomes(self, unstarted: str) -> list[Outcome]:
        """`unstarted` is what to say of a task that nobody got to."""
        attempts: dict[Task, list[Attempt]] = defaultdict(list)
        for task, members in self._reviews:
            made = [self.attempts[task, member] for member in members if (task, member) in self.attempts]
            attempts[task] += made or [Attempt(reviewer=members[0].id, error=unstarted)]
        quorum = self._workspace.config.quorum
        return [
            Outcome(task, tuple(attempts[task]), quorum if self._panel.goes_to_all(task) else None)
            for task in self.tasks
        ]

    def _recall(self, review: Review) -> bool:
        """A later reviewer's answer serves too, if it was given in the place of the first."""
        task, first = review.task, review.members[0]
        for member in review.members:
            may_serve = member is first or self._client.recall(member, rule_key(task.rule), _instead(task, first), bool)
            if may_serve and (attempt := self._reviewer.recall(task, member)):
                self.attempts[task, member] = attempt
                return True
        return False

    def _follow_ups_needed(self, but_for: set[str]) -> list[FollowUp]:
        by_member = defaultdict(list)
        for standing in self._open.undismissed():
            if not standing.is_checked and standing.history.key not in but_for:
                by_member[self._panel.by_digest[standing.history.reviewer]].append(standing)
        return [FollowUp(member, tuple(findings)) for member, findings in by_member.items()]

    def _work(self, job: Review | FollowUp) -> None:
        progress = self._client.progress
        if isinstance(job, FollowUp):
            progress.started(job.member.id, label_of(job.findings))
            attempt = self._follow_ups.attempt(*job)
            self.follow_up_attempts.append(attempt)
            progress.finished(job.member.id, label_of(job.findings), _outcome(attempt, "answered"))
            return
        task, first = job.task, job.members[0]
        for member in job.members:
            progress.started(member.id, task.label)
            attempt = self.attempts[task, member] = self._reviewer.attempt(task, member, self._earlier[task, member])
            progress.finished(member.id, task.label, _outcome(attempt, count(attempt.found, "finding")))
            if attempt.answer and member is not first:
                self._client.keep(member, rule_key(task.rule), _instead(task, first), Answered(True, Asked()))
            if attempt.answer or attempt.refused:
                return

    def _is_in_shard(self, name: str) -> bool:
        shard = self._workspace.options.shard
        return shard is None or crc32(name.encode()) % shard[1] == shard[0] - 1


def _first_member(job: Review | FollowUp) -> PanelMember:
    return job.members[0] if isinstance(job, Review) else job.member


def _instead(task: Task, first: PanelMember) -> str:
    return digest("in place of", first.key, task.id)


def _outcome(attempt: Attempt, answered: str) -> str | None:
    if attempt.refused:
        return None
    return answered if attempt.answer else "not performed"
