"""Progress on standard error: a live row for each reviewer on a terminal, and plain lines anywhere else."""

import sys
import threading
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from itertools import count as counter
from pathlib import Path

from deepreview.model.change import Change
from deepreview.model.outcome import ReviewerId
from deepreview.panel.progress import Progress
from deepreview.problems import UsageError
from deepreview.report.phrases import scope_phrase
from deepreview.report.text import line, plain
from deepreview.system.disk import RAW_ANSWERS, generated_folder, write_atomically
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
