"""Runs a reviewer that is a program, and puts the ways in which any program can fail into words."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from deepreview.base.process import OUTPUT_CAP, Finished, run_process
from deepreview.base.secrets import without_credentials
from deepreview.base.text import one_line
from deepreview.reviewers.protocol import Request, ReviewerError


def run_reviewer(
    command: Sequence[str],
    request: Request,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    should_stop: Callable[[bytes], bool] | None = None,
) -> Finished:
    """Give the prompt to a program, which exits or is stopped by `should_stop`. `env` adds to our environment."""
    request.trace("command", shlex.join(command))
    try:
        finished = run_process(
            command,
            cwd=cwd or request.tree.root,
            timeout=request.timeout,
            stdin=request.prompt,
            env={**os.environ, **(env or {})},
            should_stop=should_stop,
        )
    except OSError as error:
        lasting = isinstance(error, FileNotFoundError | PermissionError | NotADirectoryError)
        message = f"Could not start {one_line(command[0])}: {error.strerror}."
        raise ReviewerError("unavailable" if lasting else "failed", message) from None
    request.trace("output", "\n".join(filter(None, (finished.stdout, finished.stderr))))
    if finished.ending == "timed_out":
        raise timed_out(request)
    if finished.ending == "flooded":
        raise ReviewerError("failed", f"It wrote more than {OUTPUT_CAP // 1_000_000} MB and was stopped.")
    return finished


def timed_out(request: Request) -> ReviewerError:
    return ReviewerError("failed", f"It timed out after {request.timeout:g} s. Allow it longer with --timeout.")


def exit_message(finished: Finished) -> str:
    how = f"was ended by signal {-finished.status}" if finished.status < 0 else f"exited with status {finished.status}"
    last_lines = (finished.stderr.strip() or finished.stdout.strip()).splitlines()[-3:]
    said = one_line(without_credentials(" ".join(last_lines)), 300)
    return f"It {how}: {said}" if said else f"It {how}."
