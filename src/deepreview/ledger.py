"""The ledger in one run: the stored events, those that the run adds, and how each finding stands today."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from deepreview.change.history import history_of_work
from deepreview.findings.follow_up import Statement, event_of, reconcile, resolution
from deepreview.findings.history import History, histories_of
from deepreview.findings.standing import RuleKey, Standing, standing_of
from deepreview.findings.today import Today
from deepreview.model.answers import Claim
from deepreview.model.change import WorkHistory
from deepreview.model.events import Asked, Event
from deepreview.problems import Problem
from deepreview.store.answers import AnswerStore, topic_of
from deepreview.store.earlier_code import EarlierCode
from deepreview.store.events import EventFiles, Loaded
from deepreview.store.records import remove_record
from deepreview.store.version_1 import open_findings_of_version_1
from deepreview.workspace import Workspace

# CI checks a branch out as a detached HEAD, and names it in one of these.
_CI_BRANCH_VARIABLES = ("GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_BRANCH")
_DAMAGED = "A file of the ledger of findings was damaged, so no earlier answer is used again."


class Ledger:
    """`outside` are events that are known to be of this work, such as a pull request's. Safe for threads."""

    def __init__(self, workspace: Workspace, outside: Iterable[Event] = ()) -> None:
        self._workspace, folder = workspace, workspace.cache.folder
        self._files, self._code = EventFiles(folder), EarlierCode(folder)
        self._lock = threading.RLock()
        self.today = Today(workspace.change, workspace.branch_change, self._work, self._code.state, self._code.blob)
        self.problems: list[Problem] = []
        # False once a finding could not be written down.
        self.is_saved = True
        # What a reviewer is told of a finding besides, by its id.
        self.remarks: dict[str, str] = {}

        loaded, outside = self._files.load(), set(outside)
        self._outside = {event.history for event in outside}
        latest = max((event.time for event in loaded.events | outside), default=0)
        # Another machine's clock may be ahead of ours.
        self.time = max(time.time(), latest + 0.001)
        self._forget_what_rested_on(loaded)
        events = loaded.events | outside | self._migrated()

        self._standings: dict[str, Standing] = {}
        self._by_path: dict[tuple[str, str | None], set[str]] = defaultdict(set)
        for history in histories_of(events).values():
            self._place(history)
        if not workspace.options.dry_run:
            self._files.fold(loaded, self._standings)
        # How things stood before this run said anything.
        self.before = dict(self._standings)
        self._set_aside: list[Standing] = []
        if workspace.options.no_cache:
            self._set_aside = [s for key, s in self._standings.items() if key not in self._outside]
            for standing in self._set_aside:
                del self._standings[standing.history.key], self.before[standing.history.key]

    @property
    def standings(self) -> list[Standing]:
        """Every finding of this work, open or not, oldest first."""
        with self._lock:
            return sorted(self._standings.values(), key=lambda s: (s.history.events[0].time, s.history.key))

    def asked(self, findings: Iterable[Standing] = (), paths: Iterable[str] = ()) -> Asked:
        """The circumstances of a question that this run asks."""
        keys = tuple(standing.history.key for standing in findings)
        return Asked(state=self.today.fingerprint, time=self.time, findings=keys, paths=tuple(paths))

    def take_in(self, statement: Statement, reviewers: Sequence[str]) -> list[Claim]:
        """Records what an answer says, and returns its notes. `reviewers` are the digests that its reviewer has had."""
        with self._lock:
            keys = set(statement.asked.findings)
            for path in {claim.path for claim in statement.answer.findings}:
                keys.update(*(self._by_path[reviewer, path] for reviewer in reviewers))
            own = [self._standings[key] for key in sorted(keys) if key in self._standings]
            events, notes = reconcile(statement, own, self.today, self.time)
            self.append(events)
            return notes

    def resolve(self, standing: Standing, why: str) -> None:
        """For what ends a finding without its reviewer, such as a proof that now passes."""
        self.append([resolution(standing.history, self.today, self.time, why)])

    def reopen(self, standing: Standing) -> None:
        self.append([event_of(standing.history, "reopened", self.time)])

    def note_work_that_left(self) -> None:
        left = [s.history for s in self.standings if s.status == "left" and not s.history.ended_by("left")]
        self.append([event_of(history, "left", self.time) for history in left])

    def drop_what_was_set_aside(self, reviewers: Iterable[str], is_covered: Callable[[RuleKey], bool]) -> None:
        """`--no-cache` starts afresh for good, for the reviewers that finished."""
        wanted = set(reviewers)
        seen = [s for s in self._set_aside if s.status != "unseen" and is_covered(s.rule)]
        dropped = [event_of(s.history, "dropped", self.time) for s in seen if s.history.reviewer in wanted]
        self._save(dropped)

    def events_by_finding(self) -> dict[str, list[Event]]:
        """What a run with an empty cache needs in order to know each finding of this work, by the finding's id."""
        events: dict[str, list[Event]] = defaultdict(list)
        for standing in self.standings:
            events[standing.history.id] += standing.history.needed()
        return dict(events)

    def append(self, events: Sequence[Event]) -> None:
        with self._lock:
            by_key = defaultdict(list)
            for event in events:
                by_key[event.history].append(event)
            for key, own in by_key.items():
                earlier = self._standings[key].history.events if key in self._standings else []
                self._place(History([*earlier, *own]))
            self._save(events)

    def keep_code(self) -> None:
        """Call before a reviewer is asked, so that the next round can tell what was edited since."""
        with self._lock:
            files = map(self.today.run.locator.file, self.today.state)
            shown = (file for file in files if file and not self._workspace.left_out.reason(file))
            self._code.keep(self.today.fingerprint, self.today.state, shown)

    def _place(self, history: History) -> None:
        is_ours = history.key in self._outside or history.sighting.recorded == self.time
        if standing := standing_of(history, self.today, is_ours=is_ours):
            self._standings[history.key] = standing
            for claim in (standing.claim, *(sighting.claim for sighting in history.every_sighting)):
                self._by_path[history.reviewer, claim.path].add(history.key)

    def _save(self, events: Sequence[Event]) -> bool:
        if not events or self._workspace.options.dry_run:
            return True
        try:
            self._files.append(events)
        except OSError as error:
            self.is_saved = False
            self.problems.append(Problem("warning", not_saved(error)))
            self._forget_overturned(events)
            return False
        return True

    def _forget_overturned(self, unsaved: Sequence[Event]) -> None:
        """Deleting works on a full disk. Without it, an older clean answer would stand in the next run."""
        cache = self._workspace.cache
        raised = [(event.reviewer, event.sighting) for event in unsaved if event.sighting]
        topics = {topic_of(reviewer, (sighting.source, sighting.rule)) for reviewer, sighting in raised}
        with suppress(OSError):
            for topic in topics:
                AnswerStore(cache.folder).forget(topic)
            if topics:
                cache.forget_reviews()

    def _forget_what_rested_on(self, loaded: Loaded) -> None:
        """A damaged file may have held a finding that later answers were told not to repeat."""
        if not loaded.damaged:
            return
        cache = self._workspace.cache
        try:
            AnswerStore(cache.folder).forget()
            cache.forget_reviews()
            for path in loaded.damaged:
                remove_record(path)
        except OSError as error:
            self.problems.append(Problem("error", f"{loaded.damaged[0]} cannot be read or removed: {error.strerror}."))
        else:
            self.problems.append(Problem("warning", _DAMAGED))

    def _migrated(self) -> set[Event]:
        by_file = open_findings_of_version_1(self._workspace.cache.folder, self.today, self.time)
        events = [event for own in by_file.values() for event in own]
        if self._save(events) and not self._workspace.options.dry_run:
            with suppress(OSError):
                for path in by_file:
                    remove_record(path)
        return set(events)

    def _work(self) -> WorkHistory:
        work = history_of_work(self._workspace.branch_change)
        if work.branch is None and (named := next(filter(None, map(os.environ.get, _CI_BRANCH_VARIABLES)), None)):
            return replace(work, branch=named, origin=None)
        # A cache folder of its own outlives the clone, and each new clone makes the branch anew.
        return replace(work, origin=None) if work.branch and self._workspace.options.cache_dir else work


def not_saved(error: OSError) -> str:
    return f"The cache could not be written ({error.strerror}), so the next run will ask again."
