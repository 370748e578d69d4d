"""Progress on standard error: a live row for each reviewer on a terminal, and plain lines anywhere else."""

import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from itertools import count as counter
from pathlib import Path

from deepreview.model.change import Change
from deepreview.model.outcome import Attempt, ReviewerId
from deepreview.model.task import Task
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

    def begin(self, change: Change, pending: Mapping[ReviewerId, int], cached: int) -> None:
        self._root = change.root
        if pending:
            reused = f" {count(cached, 'answer')} from the cache." if cached else ""
            self.say(f"Reviewing {scope_phrase(change)} with {', '.join(map(str, pending))}.{reused}")

    def hint(self, text: str) -> None:
        self.say(text)

    def finished(self, task: Task, attempt: Attempt) -> None:
        if not attempt.refused and not attempt.prompt_file:
            outcome = count(len(attempt.claims), "finding") if attempt.answer else "not performed"
            self.say(f"- {attempt.voice}: {task.label}: {outcome}")

    def trace(self, voice: ReviewerId, task: Task, kind: str, text: str) -> None:
        if not self._verbose:
            return
        if kind == "command":
            self.say(f"- {voice} runs: {text}")
            return
        name = f"{task.id}.{next(self._numbers)}.txt"
        try:
            write_atomically(generated_folder(self._root, RAW_ANSWERS) / name, text)
            self.say(f"- {voice}: its raw answer is in {RAW_ANSWERS}/{name}")
        except (OSError, UsageError) as error:
            self.say(f"- {voice}: its raw answer could not be kept: {error}")


class LiveProgress(PlainProgress):
    def __init__(self, verbose: bool) -> None:
        from rich import progress
        from rich.console import Console
        from rich.table import Column

        super().__init__(verbose)
        self._rows: dict[ReviewerId, progress.TaskID] = {}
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

    def begin(self, change: Change, pending: Mapping[ReviewerId, int], cached: int) -> None:
        super().begin(change, pending, cached)
        if pending:
            self.say("")
        for voice, tasks in pending.items():
            self._rows[voice] = self._display.add_task(
                one_line(str(voice), 40), total=tasks, visible=tasks > 0, doing=""
            )
        if any(pending.values()):
            self._display.start()

    def started(self, voice: ReviewerId, task: Task) -> None:
        row = self._display.tasks[self._rows[voice]]
        # A reviewer that stands in for another gets more than it was given at the start.
        total = max(row.total or 0, row.completed + 1)
        self._display.update(row.id, total=total, visible=True, doing=one_line(task.label, 60))

    def finished(self, task: Task, attempt: Attempt) -> None:
        doing = "" if attempt.answer else one_line(f"not performed. {attempt.error}", 60)
        self._display.update(self._rows[attempt.voice], advance=1, doing=doing)

    def end(self) -> None:
        if self._display.live.is_started:
            self._display.stop()
