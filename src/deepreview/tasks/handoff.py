"""Hands tasks to a host agent as prompt files, and records the passes that it reports."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from deepreview.change.left_out import SECRET
from deepreview.model.options import Options
from deepreview.model.results import Plan, PlannedTask
from deepreview.model.task import Task
from deepreview.problems import Skipped, UsageError
from deepreview.prompts.precompute import precompute
from deepreview.prompts.prompt import Prompter
from deepreview.store.prune import prune
from deepreview.system.disk import PROMPTS, generated_folder, write_before_announcing
from deepreview.system.second_core import side_by_side
from deepreview.tasks.matching import ID_PATTERN
from deepreview.text.strings import one_line
from deepreview.workspace import Workspace, open_cache

_WORTH_A_SECOND_CORE = 100


def hand_off(workspace: Workspace, tasks: Sequence[Task]) -> Plan:
    """Write the prompt of each task that has not passed."""
    change = workspace.change
    passed = set() if workspace.options.no_cache else _passed(workspace, tasks)
    pending = [task for task in tasks if task not in passed]
    if pending:
        folder = generated_folder(change.root, PROMPTS)
        prune(workspace.cache.folder, folder)
        prompter = Prompter(change)
        prompter.precomputed = precompute(pending, change.root, untrusted=workspace.options.untrusted)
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
        skipped=tuple(always_skipped(workspace, tasks)),
        problems=tuple(workspace.problems),
    )


def _passed(workspace: Workspace, tasks: Sequence[Task]) -> set[Task]:
    """As in a review, a task has passed when it was answered and no finding counts against it. Or `pass` said so."""
    passed = {task for task in tasks if workspace.cache.has_pass(task.id)}
    reviewed = {task for task in tasks if task not in passed and workspace.cache.was_reviewed(task.id)}
    if reviewed:
        # Most runs of `plan` have no use for the ledger, which is slow to import.
        from deepreview.open_findings import tasks_without_findings

        passed |= reviewed & tasks_without_findings(workspace, tasks)
    return passed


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


def always_skipped(workspace: Workspace, tasks: Sequence[Task]) -> list[Skipped]:
    """What no reviewer gets, whatever the rules say."""
    skipped = [
        *workspace.change.skipped,
        *(Skipped(file.path, SECRET) for file in workspace.change.files if file.secret),
    ]
    if workspace.options.untrusted:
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
