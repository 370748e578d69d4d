"""Runs the precompute commands of the rules that have pending tasks."""

from collections.abc import Iterable
from pathlib import Path

from deepreview.model.task import Task
from deepreview.prompts.templates import wording
from deepreview.text.secrets import without_credentials, without_keys

TIMEOUT_SECONDS = 60
OUTPUT_CAP = 40_000
_AT_ONCE = 8


def precompute(tasks: Iterable[Task], root: Path, *, untrusted: bool) -> dict[str, str]:
    """Each command's output, or a marker of how it failed."""
    commands = list(dict.fromkeys(task.rule.precompute for task in tasks if task.rule.precompute))
    if untrusted or not commands:
        return dict.fromkeys(commands, wording("command_not_run"))
    # Imported here and below, since most runs of `plan` start no command.
    from deepreview.system.parallel import in_parallel

    return dict(zip(commands, in_parallel(lambda command: _output(command, root), commands, _AT_ONCE), strict=True))


def shortened(output: str, cap: int) -> str:
    return output if len(output) <= cap else f"{output[:cap]}\n{wording('command_output_cut', cap=cap)}"


def _output(command: str, root: Path) -> str:
    from deepreview.system.process import run_process

    try:
        done = run_process(["bash", "-c", command], cwd=root, timeout=TIMEOUT_SECONDS)
    except (OSError, ValueError) as error:
        return wording("command_not_started", error=error)
    if done.ok:
        return _safe(done.stdout, OUTPUT_CAP)
    template = "command_exited" if done.ending == "exited" else f"command_{done.ending}"
    how = wording(template, seconds=TIMEOUT_SECONDS, status=done.status)
    stdout, stderr = (_safe(text, OUTPUT_CAP // 2) for text in (done.stdout, done.stderr))
    return wording("command_failed", how=how, stdout=stdout, stderr=stderr)


def _safe(output: str, cap: int) -> str:
    return shortened(without_credentials(without_keys(output[: 2 * cap])), cap)
