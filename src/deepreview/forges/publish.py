"""Carries out what `decide` asks for. After any doubt it reads the comments again, and decides again."""

import time
from collections.abc import Callable, Mapping, Sequence

from deepreview.forges.decide import Page, Posts, ThreadUpdate, decide, review_text
from deepreview.forges.diff import FileDiff
from deepreview.forges.memory import Memory
from deepreview.forges.protocol import Forge, ForgeError, NewThread, UnconfirmedError
from deepreview.forges.round import Round
from deepreview.problems import Problem
from deepreview.text.strings import count

# After a request with no clear answer: how long to wait before each look at whether it arrived.
PAUSES_BEFORE_LOOKING = (1.0, 3.0, 6.0)
# What a forge answers when a review has a thread that it will not take, or too many.
_UNFIT = (400, 413, 422)
_MOST_REFUSED_REVIEWS = 12


class _SupersededError(ForgeError):
    pass


class Publisher:
    def __init__(self, forge: Forge, read: Callable[[], Memory], this: Round) -> None:
        self._forge, self._read, self._this = forge, read, this
        self._memory = this.before
        self._diff: Mapping[str, FileDiff] = {}
        self._posts = Posts(threads=(), pages=(), updates=())
        self._pages_sent: set[int] = set()
        self._refused_reviews: list[ForgeError] = []

    def publish(self) -> list[Problem]:
        """A warning for each thing that was not posted. Only a newer commit stops all that is left."""
        try:
            self._require_same_head()
            self._memory = self._read()
        except ForgeError as error:
            return [_not_posted("The review was", error)]
        problems = self._start_threads()
        try:
            self._require_same_head()
            for page in self._posts.pages:
                self._write_page(page)
        except _SupersededError as error:
            return [*problems, _not_posted("The summary was", error)]
        except ForgeError as error:
            problems.append(_not_posted("The summary was", error))
        try:
            for update in self._posts.updates:
                self._update_thread(update)
        except ForgeError as error:
            problems.append(_not_posted("The news in earlier threads was", error))
        return problems

    def _start_threads(self) -> list[Problem]:
        failure = None
        wanted: set[str] = set()
        try:
            self._diff = self._forge.diff() if any(finding.counts for finding in self._this.result.findings) else {}
            self._decide()
            wanted = {thread.finding_id for thread in self._posts.threads}
            if wanted and not self._memory.summaries:
                # So that the summary stands above the threads. It gets its links to them afterwards.
                self._write_page(self._posts.pages[0])
                self._look()
            if wanted:
                self._add_review(self._posts.threads)
                self._look()
        except ForgeError as error:
            failure = error
        # From here on, a finding with no thread is shown in the summary.
        self._diff = {}
        self._decide()
        missing = len(wanted - self._memory.threads.keys())
        if not missing and (wanted or not failure):
            return []
        failure = failure or next(iter(self._refused_reviews), ForgeError("The forge refused their lines."))
        what = f"{count(missing, 'thread')} {'was' if missing == 1 else 'were'}" if missing else "New threads were"
        return [_not_posted(what, failure)]

    def _add_review(self, threads: Sequence[NewThread]) -> None:
        """A refused review is halved, until what the forge will not take stands alone."""

        def missing() -> list[NewThread]:
            return [thread for thread in threads if thread.finding_id not in self._memory.threads]

        def send() -> None:
            self._forge.add_review(self._this.commit, review_text(missing(), self._this.commit), missing())

        if not missing() or len(self._refused_reviews) >= _MOST_REFUSED_REVIEWS:
            return
        try:
            self._add_once(send, has_arrived=lambda: not missing())
        except ForgeError as error:
            if error.status not in _UNFIT:
                raise
            self._refused_reviews.append(error)
            if half := len(threads) // 2:
                self._add_review(threads[:half])
                self._add_review(threads[half:])

    def _write_page(self, page: Page) -> None:
        if page.comment:
            self._forge.edit(page.comment, page.body)
            return
        if page.number in self._pages_sent:
            raise ForgeError("It was sent once and may yet appear, so it is not sent again.")

        def send() -> None:
            self._pages_sent.add(page.number)
            try:
                self._forge.add_comment(page.body)
            except ForgeError as error:
                if not isinstance(error, UnconfirmedError):
                    self._pages_sent.remove(page.number)
                raise

        self._add_once(send, has_arrived=lambda: len(self._memory.summaries) > page.number)

    def _update_thread(self, update: ThreadUpdate) -> None:
        if reply := update.reply:
            self._add_once(
                lambda: self._forge.reply(update.first, reply),
                has_arrived=lambda: all(
                    due.first.id != update.first.id or not due.reply for due in self._posts.updates
                ),
            )
        if update.closed is not None:
            self._forge.set_closed(update.first, update.closed)
        self._forge.edit(update.first, update.body)

    def _add_once(self, send: Callable[[], None], has_arrived: Callable[[], bool]) -> None:
        """It is sent a second time only if the forge has said that the first failed, and it is not there."""
        for is_last_try in (False, True):
            try:
                send()
                return
            except UnconfirmedError as doubt:
                if self._shows_up(has_arrived):
                    return
                if is_last_try or doubt.may_be_running:
                    raise

    def _shows_up(self, has_arrived: Callable[[], bool]) -> bool:
        for pause in PAUSES_BEFORE_LOOKING:
            time.sleep(pause)
            self._look()
            if has_arrived():
                return True
        return False

    def _require_same_head(self) -> None:
        head, reviewed = self._forge.pull_request().head, self._this.commit
        if head != reviewed:
            raise _SupersededError(f"It is for {reviewed[:7]}, and the pull request has moved on to {head[:7]}.")

    def _look(self) -> None:
        self._memory = self._read()
        self._decide()

    def _decide(self) -> None:
        self._posts = decide(self._this, self._memory, self._diff, self._forge.features)


def _not_posted(what: str, error: ForgeError) -> Problem:
    hint = " The token may be read-only, as it is in a job for a fork." if error.status == 403 else ""
    return Problem("warning", f"{what} not posted. {error}{hint}")
