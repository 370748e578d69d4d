"""Runs the precompute commands of the rules that have pending tasks."""

from collections.abc import Iterable
from pathlib import Path

from deepreview.model.task import Task
from deepreview.text.secrets import without_credentials, without_keys

TIMEOUT_SECONDS = 60
OUTPUT_CAP = 40_000
_AT_ONCE = 8
_NOT_RUN = "[not run: the change is untrusted]"


def precompute(tasks: Iterable[Task], root: Path, *, untrusted: bool) -> dict[str, str]:
    """Each command's output, or a marker of how it failed."""
    commands = list(dict.fromkeys(task.rule.precompute for task in tasks if task.rule.precompute))
    if untrusted or not commands:
        return dict.fromkeys(commands, _NOT_RUN)
    from deepreview.system.parallel import in_parallel

    return dict(zip(commands, in_parallel(lambda command: _output(command, root), commands, _AT_ONCE), strict=True))


def _output(command: str, root: Path) -> str:
    from deepreview.system.process import run_process

    try:
        done = run_process(["bash", "-c", command], cwd=root, timeout=TIMEOUT_SECONDS)
    except (OSError, ValueError) as error:
        return f"[the command could not start: {error}]"
    if done.ok:
        return _capped(done.stdout, OUTPUT_CAP)
    how = {
        "timed_out": f"timed out after {TIMEOUT_SECONDS} seconds",
        "flooded": "was stopped, as its output had no end",
    }.get(done.ending, f"failed with exit code {done.status}")
    stdout, stderr = (_capped(text, OUTPUT_CAP // 2) for text in (done.stdout, done.stderr))
    return f"[the command {how}]\nstandard output:\n{stdout}\nstandard error:\n{stderr}"


def _capped(output: str, cap: int) -> str:
    text = without_credentials(without_keys(output[: 2 * cap]))
    return text if len(text) <= cap else f"{text[:cap]}\n[output cut here, at the cap of {cap:,} characters]"
