"""The `host` reviewer answers between two runs, so a case that waits for it keeps its checkout until then."""

import os
import shlex
import shutil
from pathlib import Path

from deepreview.evaluation.results import Waiting
from deepreview.model.results import Result


def default_checkouts() -> Path:
    """Outside the project, whose later history and agent instructions a subagent would find by looking upwards."""
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "deepreview/checkouts"


def hand_to_host(result: Result, root: Path, kept: Path, cache: Path) -> tuple[Waiting, ...]:
    """Keeps the repository at `root` as `kept` if a task waits in it. Otherwise removes what an earlier run kept."""
    prompts = {task.id: task.prompt_file for task in result.tasks if task.prompt_file}
    if not prompts:
        shutil.rmtree(kept, ignore_errors=True)
        return ()
    if kept.exists():
        # A subagent may be at work in it, so only the prompts are renewed.
        for prompt in prompts.values():
            (kept / prompt).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(root / prompt, kept / prompt)
    else:
        _move_whole(root, kept)
    waiting = []
    for task_id, prompt in prompts.items():
        submit = shlex.join(["deepreview", "submit", task_id, "--cache-dir", str(cache)])
        waiting.append(Waiting(folder=str(kept), prompt_file=str(kept / prompt), submit=submit))
    return tuple(waiting)


def _move_whole(root: Path, kept: Path) -> None:
    """Between two disks a move is a copy, and one that was interrupted must not pass for a checkout."""
    partial = kept.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    kept.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(root, partial)
    partial.rename(kept)
