"""Progress on standard error: a live row for each reviewer on a terminal, JSON for Pi, and plain lines elsewhere."""

import sys
import threading
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from itertools import count as counter
from pathlib import Path

from deepreview.conversation.wording import announcement
from deepreview.model.change import Change
from deepreview.model.outcome import ReviewerId
from deepreview.panel.progress import Progress
from deepreview.problems import UsageError
from deepreview.report.phrases import scope_phrase
from deepreview.report.text import line, plain
from deepreview.system.disk import RAW_ANSWERS, generated_folder, write_atomically
from deepreview.text.encoding import to_json
from deepreview.text.strings import count, one_line


def make_progress(*, verbose: bool) -> Progress:
    return LiveProgress(verbose) if sys.stderr.isatty() else PlainProgress(verbose)


class PlainProgress(Progress):
    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self._root = Path()
        self._numbers = counter(1)
        self._lock = threading.Lock()

    def say(self, text: str) -> None:
        # Progress that cannot be shown is no reason to lose an answer.
        with self._lock, suppress(OSError):
            sys.stderr.write(plain([line(text)]))

    def begin(
        self, change: Change, pending: Mapping[ReviewerId, int], destinations: Mapping[ReviewerId, str], cached: int
    ) -> None:
        self._root = change.root
        if pending:
            reused = f" {count(cached, 'answer')} from the cache." if cached else ""
            self.say(f"Reviewing {scope_phrase(change)} with {', '.join(map(str, pending))}.{reused}")
        for name, destination in {reviewer.name: where for reviewer, where in destinations.items()}.items():
            self.say(f"- {name} sends to {destination}")

    def hint(self, text: str) -> None:
        self.say(text)

    def finished(self, reviewer: ReviewerId, label: str, outcome: str | None) -> None:
        if outcome:
            self.say(f"- {reviewer}: {label}: {outcome}")

    def trace(self, reviewer: ReviewerId, question_id: str, kind: str, text: str) -> None:
        if not self._verbose:
            return
        if kind == "command":
            self.say(f"- {reviewer} runs: {text}")
            return
        name = f"{question_id}.{next(self._numbers)}.txt"
        try:
            write_atomically(generated_folder(self._root, RAW_ANSWERS) / name, text)
            self.say(f"- {reviewer}: its raw answer is in {RAW_ANSWERS}/{name}")
        except (OSError, UsageError) as error:
            self.say(f"- {reviewer}: its raw answer could not be kept: {error}")


class PiProgress(PlainProgress):
    """One JSON object a line: a `notice` for the conversation, or the `status` for Pi's footer."""

    def __init__(self, verbose: bool) -> None:
        super().__init__(verbose)
        self._given: Counter[ReviewerId] = Counter()
        self._begun: Counter[ReviewerId] = Counter()
        self._done: Counter[ReviewerId] = Counter()

    def say(self, text: str) -> None:
        with self._lock:
            self._send(notice=text)

    def begin(
        self, change: Change, pending: Mapping[ReviewerId, int], destinations: Mapping[ReviewerId, str], cached: int
    ) -> None:
        self._root, self._given = change.root, Counter(pending)
        if self._given.total():
            self.say(announcement(scope_phrase(change), {str(name): where for name, where in destinations.items()}))

    def started(self, reviewer: ReviewerId, label: str) -> None:
        self._count(self._begun, reviewer)

    def finished(self, reviewer: ReviewerId, label: str, outcome: str | None) -> None:
        self._count(self._done, reviewer)

    def _count(self, calls: Counter[ReviewerId], reviewer: ReviewerId) -> None:
        with self._lock:
            calls[reviewer] += 1
            totals = self._given | self._begun
            awaited = ", ".join(one_line(str(name), 40) for name in totals - self._done)
            done = f"{self._done.total()} of {totals.total()} done"
            self._send(status=f"{done}, waiting for {awaited}" if awaited else done)

    def _send(self, **fields: str) -> None:
        with suppress(OSError):
            print(to_json(fields), file=sys.stderr, flush=True)


class LiveProgress(PlainProgress):
    def __init__(self, verbose: bool) -> None:
        from rich import progress
        from rich.console import Console
        from rich.table import Column

        super().__init__(verbose)
        self._rows: dict[ReviewerId, progress.TaskID] = {}
        self._begun: Counter[ReviewerId] = Counter()
        self._display = progress.Progress(
            progress.SpinnerColumn(finished_text="•"),
            progress.TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True)),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[doing]}", style="dim", markup=False, table_column=Column(no_wrap=True)),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def say(self, text: str) -> None:
        self._display.console.out(plain([line(text)]), end="", highlight=False)

    def begin(
        self, change: Change, pending: Mapping[ReviewerId, int], destinations: Mapping[ReviewerId, str], cached: int
    ) -> None:
        super().begin(change, pending, destinations, cached)
        if pending:
            self.say("")
        for reviewer, tasks in pending.items():
            self._add_row(reviewer, tasks)

    def started(self, reviewer: ReviewerId, label: str) -> None:
        with self._lock:
            if reviewer not in self._rows:
                self._add_row(reviewer, 0)
            row = self._display.tasks[self._rows[reviewer]]
            # A reviewer may get more than it was given at the start: another's task, a proof, a verification.
            self._begun[reviewer] += 1
            total = max(row.total or 0, self._begun[reviewer])
            self._display.update(row.id, total=total, visible=True, doing=one_line(label, 60))
            self._display.start()

    def finished(self, reviewer: ReviewerId, label: str, outcome: str | None) -> None:
        self._display.update(self._rows[reviewer], advance=1, doing=one_line(outcome or "", 60))

    def __exit__(self, *_: object) -> None:
        if self._display.live.is_started:
            self._display.stop()

    def _add_row(self, reviewer: ReviewerId, tasks: int) -> None:
        name = one_line(str(reviewer), 40)
        self._rows[reviewer] = self._display.add_task(name, total=tasks, visible=tasks > 0, doing="")
