"""What is open for one run: the ledger's findings that its panel and its rules cover, as findings."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from deepreview.findings.follow_up import event_of
from deepreview.findings.judge import Judged, Reported, judge
from deepreview.findings.ranking import ranked
from deepreview.findings.standing import RuleKey, Standing, Status, rule_key
from deepreview.ledger import Ledger
from deepreview.model.answers import SEVERITIES
from deepreview.model.outcome import Outcome, ReviewerId
from deepreview.model.results import Finding, ResolvedFinding
from deepreview.model.task import Task
from deepreview.workspace import Workspace

Covers = Callable[[RuleKey], bool]

_WORK_LEFT = "The work that it was about is reverted or merged."


class OpenFindings:
    """`reviewers` are those of the panel, by their digests; None stands for whoever has a finding open."""

    def __init__(
        self, workspace: Workspace, ledger: Ledger, covers: Covers, reviewers: Mapping[str, ReviewerId] | None = None
    ) -> None:
        self.ledger, self.covers = ledger, covers
        self._workspace, self._reviewers = workspace, reviewers

    def standings(self, status: Status = "open") -> list[Standing]:
        """The open ones count in this run, unless they are dismissed."""
        return [standing for standing in self._ours() if standing.status == status]

    def undismissed(self) -> list[Standing]:
        """Those that go back to their reviewers."""
        standings = self.standings()
        if not (standings and self._workspace.dismissals):
            return standings
        kept = [entry for entry in self._judged((), standings, ()) if not entry.finding.dismissed]
        wanted = {report.standing for entry in kept for report in entry.reports}
        return [standing for standing in standings if standing in wanted]

    def judge(self, outcomes: Sequence[Outcome], by_checks: Iterable[Finding] = ()) -> list[Judged]:
        return self._judged(outcomes, self.standings(), by_checks)

    def record(self, judged: Iterable[Judged]) -> None:
        """Reports that were merged take the id that the user is shown, so that it holds when one of them ends."""
        events = []
        for entry in judged:
            for report in entry.reports:
                history = report.standing and report.standing.history
                if history and (history.id, history.agreed) != (entry.finding.id, entry.agreed):
                    merged = event_of(history, "merged", self.ledger.time)
                    events.append(replace(merged, finding=entry.finding.id, agreed=entry.agreed))
        self.ledger.append(events)
        self.ledger.note_work_that_left()

    def resolved(self) -> list[ResolvedFinding]:
        """What ended in this run, and is open for no other reviewer."""
        standings = self._ours()
        still_open = {standing.history.id for standing in standings if standing.status in ("open", "unseen")}
        ended: dict[str, ResolvedFinding] = {}
        # In the order that decides whose words a finding is shown in.
        for standing in sorted(standings, key=lambda standing: SEVERITIES.index(standing.claim.severity)):
            history, claim = standing.history, standing.claim
            is_told = history.id in still_open or history.id in ended
            if not is_told and (why := self._why_it_just_ended(standing)):
                ended[history.id] = ResolvedFinding(history.id, standing.rule[1], claim.path, claim.title, why)
        return list(ended.values())

    def count_elsewhere(self, shown: Collection[str]) -> int:
        """How many findings are open on this work that the run does not cover. `shown` are the ids that it does."""
        others = [
            standing
            for standing in self.ledger.standings
            if standing.status in ("open", "unseen")
            and standing.history.id not in shown
            and not _is_of_a_gate(standing.rule)
        ]
        today = self.ledger.today
        judged = judge((), map(self._reported, others), (), today.branch.locator, self._workspace.dismissals)
        return sum(entry.finding.counts and not entry.finding.same_as for entry in ranked(judged, "agreed"))

    def _judged(
        self, outcomes: Sequence[Outcome], standings: Iterable[Standing], by_checks: Iterable[Finding]
    ) -> list[Judged]:
        locator, workspace = self.ledger.today.run.locator, self._workspace
        judged = judge(outcomes, map(self._reported, standings), by_checks, locator, workspace.dismissals)
        return ranked(judged, workspace.config.block_on)

    def _ours(self) -> list[Standing]:
        """Those of this run's rules and reviewers: oldest first, and then in the panel's order."""
        covered = [standing for standing in self.ledger.standings if self.covers(standing.rule)]
        if self._reviewers is None:
            return covered
        places = {digest: place for place, digest in enumerate(self._reviewers)}
        ours = [standing for standing in covered if standing.history.reviewer in places]
        return sorted(ours, key=lambda standing: (standing.history.events[0].time, places[standing.history.reviewer]))

    def _reported(self, standing: Standing) -> Reported:
        digest = standing.history.reviewer
        reviewer = (self._reviewers or {}).get(digest) or ReviewerId(digest)
        return Reported(reviewer, standing.claim, standing, is_new=standing.history.key not in self.ledger.before)

    def _why_it_just_ended(self, standing: Standing) -> str | None:
        before = self.ledger.before.get(standing.history.key)
        # One that went back to its reviewer only to be resolved again was never shown as open in between.
        if before is None or (before.history.last_judged.kind == "resolved" and not before.history.of_kind("reopened")):
            return None
        if standing.status == "left":
            return None if before.history.ended_by("left") else _WORK_LEFT
        if standing.status == "resolved" and before.status != "resolved":
            return standing.history.of_kind("resolved")[-1].why or "Its reviewer found it fixed."
        return None


def _is_of_a_gate(rule: RuleKey) -> bool:
    return rule[0].endswith(("job.yml", "job.yaml"))


def rules_covered(workspace: Workspace, selected: Iterable[RuleKey]) -> Covers:
    """A finding whose rule was deleted is nobody's to select, so it counts in every run that names no rule."""
    wanted, known = set(selected), {rule_key(rule) for rule in workspace.rules}

    def covers(rule: RuleKey) -> bool:
        is_deleted = rule not in known and rule[0] != "" and not _is_of_a_gate(rule)
        return rule in wanted or (is_deleted and not workspace.options.rules)

    return covers


def tasks_without_findings(workspace: Workspace, tasks: Sequence[Task]) -> set[Task]:
    """Those that no open finding counts against, whoever raised it."""
    ledger = Ledger(workspace)
    if ledger.problems:
        return set()
    rules = {rule_key(task.rule) for task in tasks}
    judged = OpenFindings(workspace, ledger, rules.__contains__).judge([Outcome(task) for task in tasks])
    return set(tasks) - {entry.task for entry in judged if entry.finding.counts}
