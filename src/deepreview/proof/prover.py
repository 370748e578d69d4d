"""`--prove`: saved scripts run again before any reviewer is asked, and new ones are sought after judging."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from deepreview.findings.judge import Judged
from deepreview.findings.standing import Standing
from deepreview.model.proof import Proof
from deepreview.open_findings import OpenFindings
from deepreview.panel.budget import RefusedError
from deepreview.panel.choose import Panel, PanelMember
from deepreview.panel.client import ReviewerClient
from deepreview.panel.host import WaitingError
from deepreview.problems import Level, Problem
from deepreview.prompts.sections import paragraphs
from deepreview.prompts.templates import wording
from deepreview.proof.question import Try, question_key, script_question
from deepreview.proof.runs import Runs
from deepreview.proof.script import ScriptAnswer
from deepreview.proof.store import SavedProof
from deepreview.proof.trial import Observed
from deepreview.reviewers.protocol import ReviewerError
from deepreview.system.sandbox import Sandbox
from deepreview.text.strings import fenced, one_line
from deepreview.workspace import Workspace

# A reviewer that names no criterion may mean either.
_PROVABLE_CRITERIA = ("correctness", "security", None)
_NOW_PASSES = "The script that proved it now passes."
_TRIES = 2


class Prover:
    def __init__(
        self, workspace: Workspace, sandbox: Sandbox, panel: Panel, client: ReviewerClient, findings: OpenFindings
    ) -> None:
        self._workspace, self._panel, self._client, self._findings = workspace, panel, client, findings
        self._ledger = findings.ledger
        self._runs = Runs(workspace, sandbox, client, self._ledger)
        # By finding: the script that proved it in an earlier round and still fails, with today's run of it.
        self._failing: dict[str, tuple[SavedProof, Observed]] = {}

    def rerun_saved(self) -> None:
        """Resolves the findings whose scripts now pass, and brings back those whose scripts fail again."""
        saved_ids, by_id = self._runs.store.finding_ids(), defaultdict(list)
        for standing in (*self._findings.undismissed(), *self._findings.standings("resolved")):
            if standing.history.id in saved_ids:
                by_id[standing.history.id].append(standing)
        self._client.each(self._rerun, list(by_id.values()))

    def prove(self, judged: Sequence[Judged]) -> list[Judged]:
        """One defect is proven once, whichever rules found it."""
        copies = defaultdict(list)
        for entry in judged:
            if entry.reports and entry.finding.counts:
                copies[entry.finding.same_as or entry.finding.id].append(entry)
        defects = [own for own in copies.values() if any(e.finding.criterion in _PROVABLE_CRITERIA for e in own)]
        proofs = {}
        for proven in self._client.each(self._prove, defects).values():
            proofs.update(proven)
        return [entry.changed(proof=proofs.get(entry.finding.id)) for entry in judged]

    def _rerun(self, standings: Sequence[Standing]) -> None:
        finding_id = standings[0].history.id
        saved = self._runs.store.saved(finding_id)
        if not (saved and saved.is_proven):
            return
        standings = [standing for standing in standings if not self._was_overruled(standing, saved)]
        if not standings:
            return
        observed = self._runs.rerun(saved.script)
        if observed.outcome == "fails":
            self._failing[finding_id] = saved, observed
            self._ledger.remarks[finding_id] = paragraphs(wording("proof_still_fails"), fenced(observed.output))
        for standing in standings:
            if observed.outcome == "passes" and standing.status == "open":
                self._ledger.resolve(standing, _NOW_PASSES)
            elif observed.outcome == "fails" and standing.status == "resolved":
                self._ledger.reopen(standing)

    def _was_overruled(self, standing: Standing, saved: SavedProof) -> bool:
        """Whether its reviewer resolved it having been told that the script still failed."""
        if standing.status != "resolved":
            return False
        then = self._runs.store.rerun(saved.script, standing.history.of_kind("resolved")[-1].state)
        return then is not None and then.observed.outcome == "fails"

    def _prove(self, copies: Sequence[Judged]) -> dict[str, Proof]:
        ids = [entry.finding.id for entry in copies]
        failing = next((self._failing[name] for name in ids if name in self._failing), None)
        outcome = self._still_proven(*failing) if failing else self._seek(copies[0])
        if isinstance(outcome, Proof):
            return dict.fromkeys(ids, outcome)
        return {entry.finding.id: self._runs.save(entry.finding, *outcome) for entry in copies}

    def _still_proven(self, saved: SavedProof, observed: Observed) -> Try:
        """The fix and the base are tried anew. Where the fix no longer serves, the first trial still stands."""
        trial = self._runs.trial(saved.script)
        if trial.proof.status == "proven":
            return saved.script, trial
        return saved.script, replace(saved.trial, proof=replace(saved.trial.proof, output=observed.output))

    def _seek(self, entry: Judged) -> Try | Proof:
        """The last script and its trial, or a Proof that says why there is no script."""
        reporters = [report.reviewer for report in entry.reports]
        members = sorted(self._panel.everyone, key=lambda member: member.id not in reporters)
        latest: Try | None = None
        for _ in range(_TRIES):
            try:
                answer = self._answer(entry, members, latest)
            except (ReviewerError, RefusedError) as error:
                self._note_failure(entry, error)
                return latest or Proof(status="inconclusive", reason=f"there is no script. {error}")
            if answer.proof is None:
                reason = one_line(f"the reviewer has no script for it. {answer.reason}")
                return latest or Proof(status="inconclusive", reason=reason)
            latest = answer.proof, self._runs.trial(answer.proof)
            if not self._runs.is_sound(*latest[1].runs):
                self._note_failure(entry, RefusedError(latest[1].proof.reason))
                break
            if latest[1].proof.status == "proven":
                break
        assert latest
        return latest

    def _answer(self, entry: Judged, members: Sequence[PanelMember], latest: Try | None) -> ScriptAnswer:
        """From the first of the members that can give one."""
        key = question_key(entry, latest)
        for member in members:
            if recalled := self._client.recall(member, None, key, ScriptAnswer):
                return recalled.value
        failure = ReviewerError("unavailable", "There is no reviewer.")
        for member in members:
            try:
                return self._ask(entry, member, latest)
            except ReviewerError as error:
                failure = error
        raise failure

    def _ask(self, entry: Judged, member: PanelMember, latest: Try | None) -> ScriptAnswer:
        left_out, progress = self._workspace.left_out, self._client.progress
        own = self._ledger.today.run.locator.file(entry.finding.path)
        if own and left_out.reason(own) and not (entry.task and own.path in entry.task.paths):
            own = None
        others = [file for file in self._workspace.change.files if file is not own and not left_out.reason(file)]
        question = script_question(entry, own, others, self._runs.environment(), latest, self._client.window(member))
        progress.started(member.id, question.label)
        said = None
        try:
            answer = self._client.ask(member, replace(question, asked=self._ledger.asked())).value
            said = self._runs.trial(answer.proof).proof.status.replace("_", " ") if answer.proof else "no script"
        finally:
            progress.finished(member.id, question.label, said)
        return answer

    def _note_failure(self, entry: Judged, error: Exception) -> None:
        """Where only a proof can block, a finding that had no chance of one must not slip through."""
        if not isinstance(error, WaitingError):
            level: Level = "error" if self._workspace.config.block_on == "proven" else "warning"
            message = f"The finding {entry.finding.id} could not be put to proof. {error}"
            self._client.problems.append(Problem(level, message, entry.finding.path, entry.finding.line))
