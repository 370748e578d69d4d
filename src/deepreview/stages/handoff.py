"""Hands tasks to a host agent as prompt files, and records the passes that it reports."""

import re
from collections.abc import Sequence

from deepreview.base.disk import PROMPTS, generated_folder, write_before_announcing
from deepreview.base.options import Options
from deepreview.base.problems import Skipped, UsageError
from deepreview.base.results import Plan, PlannedTask
from deepreview.base.task import Task
from deepreview.base.text import one_line
from deepreview.change.left_out import SECRET
from deepreview.plan.precompute import precompute
from deepreview.plan.prompt import Prompter
from deepreview.plan.tasks import ID_PATTERN
from deepreview.stages.session import Session, open_cache
from deepreview.store.prune import prune


def hand_off(session: Session, tasks: Sequence[Task]) -> Plan:
    """Write the prompt of each task that has not passed."""
    change = session.change
    pending = [task for task in tasks if session.options.no_cache or not session.cache.is_passed(task.id)]
    if pending:
        folder = generated_folder(change.root, PROMPTS)
        prune(session.cache.folder, folder)
        prompter = Prompter(change)
        prompter.precomputed = precompute(pending, change.root, untrusted=session.options.untrusted)
        for task in pending:
            write_before_announcing(f"{folder}/{task.id}.md", prompter.for_host(task))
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
        passed=len(tasks) - len(pending),
        tasks=tuple(planned),
        skipped=tuple(always_skipped(session, tasks)),
        problems=tuple(session.problems),
    )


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
