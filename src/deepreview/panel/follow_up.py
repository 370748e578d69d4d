"""After an edit, the open findings that no pending task shows go back to their reviewer together."""

from collections.abc import Sequence

from msgspec.structs import replace

from deepreview.findings.follow_up import files_of
from deepreview.findings.standing import Standing, rule_key
from deepreview.ledger import Ledger
from deepreview.model.answers import Answer
from deepreview.model.change import FileChange
from deepreview.model.outcome import Attempt
from deepreview.model.rules import Rule
from deepreview.panel.budget import RefusedError
from deepreview.panel.choose import PanelMember
from deepreview.panel.client import ReviewerClient
from deepreview.panel.question import FINDINGS, Question
from deepreview.panel.task_reviewer import statement_of
from deepreview.prompts.follow_up import follow_up_prompt, share_that_fits
from deepreview.prompts.prompt import DEFAULT_WINDOW
from deepreview.reviewers.protocol import ReviewerError
from deepreview.text.encoding import digest
from deepreview.text.strings import count
from deepreview.workspace import Workspace

# Findings may fill this much of a prompt, and the rest is for code.
_SHARE_FOR_FINDINGS = 3


def label_of(findings: Sequence[Standing]) -> str:
    return f"follow-up of {count(len(findings), 'open finding')}"


class FollowUps:
    def __init__(self, workspace: Workspace, client: ReviewerClient, ledger: Ledger, rules: Sequence[Rule]) -> None:
        """`rules` are those of the run's tasks, which for a gate are in no `.deepreview`."""
        self._workspace, self._client, self._ledger = workspace, client, ledger
        self._rules = {rule_key(rule): rule for rule in (*workspace.rules, *rules)}

    def questions(self, member: PanelMember, findings: Sequence[Standing]) -> list[Question[Answer]]:
        """One, unless the findings do not fit. Raises ReviewerError."""
        window = min(self._client.window(member) or DEFAULT_WINDOW, DEFAULT_WINDOW)
        questions = []
        while findings:
            batch = share_that_fits(findings, window // _SHARE_FOR_FINDINGS) or findings[:1]
            question = self._question(batch, window)
            # A program that ends findings by silence must be shown their files, so fewer findings may fit.
            while len(batch) > 1 and len(question.asked.paths) < len(self._files_needed(batch)):
                batch = batch[: len(batch) // 2]
                question = self._question(batch, window)
            questions.append(question)
            findings = findings[len(batch) :]
        return questions

    def attempt(self, member: PanelMember, findings: Sequence[Standing]) -> Attempt:
        today, cached, failure = self._ledger.today, True, None
        files = [file for standing in findings if (file := today.run.locator.file(standing.claim.path))]
        files = list(dict.fromkeys([*files, *today.run.change.files]))
        try:
            questions = self.questions(member, findings)
        except ReviewerError as error:
            return Attempt(reviewer=member.id, error=str(error))
        for question in questions:
            try:
                answered = self._client.ask(member, question)
            except (ReviewerError, RefusedError) as error:
                failure = failure or error
                continue
            claims = tuple(today.run.locator.ground(claim, files) for claim in answered.value.findings)
            grounded = replace(answered, value=replace(answered.value, findings=claims))
            self._ledger.take_in(statement_of(grounded, None, member), member.digests)
            cached = cached and answered.cached
        if failure:
            return Attempt(reviewer=member.id, error=str(failure), refused=isinstance(failure, RefusedError))
        return Attempt(reviewer=member.id, answer=Answer(), cached=cached)

    def _question(self, findings: Sequence[Standing], window: int) -> Question[Answer]:
        today = self._ledger.today
        rules = {standing.rule: self._rules.get(standing.rule) for standing in findings}
        edits, unshown = self._edits(findings)
        prompt, shown = follow_up_prompt(
            findings,
            rules,
            self._files_needed(findings),
            edits,
            unshown,
            self._ledger.remarks,
            today.run.locator,
            window,
        )
        latest = [(standing.history.key, standing.history.last_judged.time) for standing in findings]
        key = digest("follow-up", today.fingerprint, latest, [len(s.history.of_kind("reopened")) for s in findings])
        return Question(
            id=f"follow-up--{key[:32]}",
            label=label_of(findings),
            key=key,
            prompt=prompt,
            form=FINDINGS,
            asked=self._ledger.asked(findings, shown),
        )

    def _files_needed(self, findings: Sequence[Standing]) -> list[FileChange]:
        today = self._ledger.today
        by_silence = [standing for standing in findings if not standing.history.sighting.lists_resolved]
        paths = dict.fromkeys(path for standing in by_silence for path in files_of(standing, today))
        return [file for file in map(today.run.locator.file, paths) if file and not file.secret]

    def _edits(self, findings: Sequence[Standing]) -> tuple[list[FileChange], list[str]]:
        """What was edited since the reviewer last judged any of them: the edits to show, and the other paths."""
        today = self._ledger.today
        judged = sorted((standing.history.last_judged for standing in findings), key=lambda event: event.time)
        edits: dict[str, FileChange | None] = {}
        for state in dict.fromkeys(event.state for event in judged):
            for path in today.edited_since(state):
                if path not in edits:
                    edit = today.edit_since(state, path)
                    edits[path] = None if edit is None or self._workspace.left_out.reason(edit) else edit
        return [edit for edit in edits.values() if edit], [path for path, edit in edits.items() if edit is None]
