"""Hands tasks to a host agent as prompt files, and records the passes that it reports."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from deepreview.base.disk import PROMPTS, generated_folder, write_before_announcing
from deepreview.base.options import Options
from deepreview.base.problems import Skipped, UsageError
from deepreview.base.results import Plan, PlannedTask
from deepreview.base.task import Task
from deepreview.base.text import one_line
from deepreview.base.twin import side_by_side
from deepreview.change.left_out import SECRET
from deepreview.plan.precompute import precompute
from deepreview.plan.prompt import Prompter
from deepreview.plan.tasks import ID_PATTERN
from deepreview.stages.session import Session, open_cache
from deepreview.store.prune import prune

_WORTH_A_SECOND_CORE = 400


def hand_off(session: Session, tasks: Sequence[Task]) -> Plan:
    """Write the prompt of each task that has not passed."""
    change = session.change
    pending = [task for task in tasks if session.options.no_cache or not session.cache.is_passed(task.id)]
    if pending:
        folder = generated_folder(change.root, PROMPTS)
        prune(session.cache.folder, folder)
        prompter = Prompter(change)
        prompter.precomputed = precompute(pending, change.root, untrusted=session.options.untrusted)
        _write_prompts(pending, prompter, folder)
    planned = (
        PlannedTask(
            id=task.id,
            rule=task.rule.name,
            source=f"{task.rule.source}:{task.rule.line}",
            files=task.paths,
            agent=task.rule.agent,
            prompt_file=f"{PROMPTS}/{task.id}.md",
        )
        for task in pending
    )
    return Plan(
        scope=change.scope,
        changed_files=tuple(change.changed_files),
        deleted_files=tuple(change.deleted_files),
        passed=len(tasks) - len(pending),
        tasks=tuple(planned),
        skipped=tuple(always_skipped(session, tasks)),
        problems=tuple(session.problems),
    )


def _write_prompts(tasks: Sequence[Task], prompter: Prompter, folder: Path) -> None:
    def write(share: Iterable[Task]) -> None:
        for task in share:
            write_before_announcing(f"{folder}/{task.id}.md", prompter.for_host(task))

    # These read nothing more from git. In path order, so that each file is rendered by one process only.
    plain = sorted((task for task in tasks if len(task.files) == 1 and not task.unchanged), key=lambda task: task.paths)
    if len(plain) < _WORTH_A_SECOND_CORE:
        write(tasks)
        return
    # The larger share, since the prompts of groups fall to this process.
    theirs = dict.fromkeys(plain[: len(plain) * 2 // 3])
    side_by_side(lambda: write(theirs), lambda: write(task for task in tasks if task not in theirs))


def always_skipped(session: Session, tasks: Sequence[Task]) -> list[Skipped]:
    """What no reviewer gets, whatever the rules say."""
    skipped = [*session.change.skipped, *(Skipped(file.path, SECRET) for file in session.change.files if file.secret)]
    if session.options.untrusted:
        rules = dict.fromkeys((task.rule.source, task.rule.name) for task in tasks if task.rule.precompute)
        skipped += [
            Skipped(source, f"the command of rule {name} is not run for an untrusted change") for source, name in rules
        ]
    return skipped


def record_passes(options: Options, task_ids: Sequence[str]) -> None:
    """Records all of them, or none if one was never planned here."""
    project, cache = open_cache(options)
    for task_id in task_ids:
        if not re.fullmatch(ID_PATTERN, task_id) or not (project.root / PROMPTS / f"{task_id}.md").is_file():
            raise UsageError(f"No task '{one_line(task_id, 130)}' was planned here. `deepreview plan` lists the ids.")
    for task_id in task_ids:
        cache.record_pass(task_id)
