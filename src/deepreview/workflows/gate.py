"""The quality gate of a step. It only makes rules: the planner, the cache and the verdict are those of any review."""

import json
from collections.abc import Iterator, Sequence
from io import BytesIO

from msgspec import Struct
from msgspec.structs import replace

from deepreview.change.collect import Project
from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.schemas import check_files, check_json_schema, outcome_of
from deepreview.model.options import Options
from deepreview.model.results import Finding, PlannedTask, Result, TaskResult
from deepreview.model.task import Task
from deepreview.panel.choose import named_reviewers
from deepreview.policy.config import ConfigFile
from deepreview.policy.schemas import requirement_list
from deepreview.policy.schemas_json import JsonSchema
from deepreview.problems import Problem
from deepreview.result.conclude import conclude
from deepreview.result.judging import judge_checks
from deepreview.result.record import record_review
from deepreview.review import review_tasks
from deepreview.system.blob import read_blob
from deepreview.tasks.handoff import hand_off
from deepreview.tasks.matching import make_tasks, tasks_for
from deepreview.text.strings import code_span, count, one_line, printable
from deepreview.workflows.delivery import Delivery, job_rules
from deepreview.workflows.feedback import describe_findings, describe_problems
from deepreview.workspace import Workspace, read_config

_AGAIN = "Then call deepwork_finished_step again."


class Held(Struct, frozen=True):
    """Why the step may not end yet."""

    feedback: str
    tasks: tuple[PlannedTask, ...] = ()


def run_gate(delivery: Delivery) -> Held | None:
    """None if the step may end. What is exact and free comes first, so that no model reads an output that fails it."""
    if (required := delivery.step.process_requirements) and not delivery.work_summary:
        return _held("This step needs a work_summary. Say how you met each of these:", requirement_list(required))
    if not delivery.outputs and not required:
        return None
    workspace = _open_session(delivery)
    checked = check_files(workspace.change.tree, delivery.files, workspace.schemas.schemas)
    checked += outcome_of(found for name in delivery.outputs for found in _check_output(delivery, workspace, name))
    result = conclude(workspace, checked, judge_checks(workspace, checked.findings), checks_suffice=True)
    if result.verdict != "APPROVE":
        return _held(*_what_to_fix(result))
    tasks = _tasks(delivery, workspace)
    if tasks and has_panel(workspace.options, workspace.config):
        return _ask_panel(workspace, tasks) or _edited_meanwhile(workspace)
    return _ask_host(workspace, tasks, bool(required)) or _edited_meanwhile(workspace)


def _open_session(delivery: Delivery) -> Workspace:
    options = Options(folder=delivery.root, paths=tuple(delivery.files))
    project = Project(options)
    tree, config, problems = read_config(project, options)
    change = project.collect(config.base, needs_change=False)
    # With no path, the change would be the whole branch's, which is not this step's to answer for.
    own = change if delivery.files else replace(change, files=(), withheld=(), skipped=())
    return Workspace(options, own, tree, config, problems)


def _check_output(delivery: Delivery, workspace: Workspace, name: str) -> Iterator[Finding | Problem]:
    job, value = delivery.job, delivery.outputs[name]
    if (contents := job.arguments[name].json_schema) is None:
        return
    schema = JsonSchema(contents, job.top.path, job.home, job.argument_place(name).at("json_schema"))
    blobs = workspace.change.tree.blobs(delivery.files_among({name: value}))
    for path, blob in blobs.items():
        yield from check_json_schema(f"schema:{name}", schema, path, blob)
    if job.arguments[name].type == "string" and isinstance(value, str):
        is_data = value.lstrip().startswith(("{", "[")) and contents.get("type") != "string"
        text = (value if is_data else json.dumps(value)).encode(errors="replace")
        for result in check_json_schema(f"schema:{name}", schema, "", read_blob(BytesIO(text), len(text))):
            title = f"The output '{name}' does not satisfy its JSON Schema"
            yield replace(result, path=None, line=None, title=title) if isinstance(result, Finding) else result


def _tasks(delivery: Delivery, workspace: Workspace) -> list[Task]:
    change = workspace.change
    files = {file.path: file for file in (*change.files, *change.withheld)}
    tasks = [task for rule, paths in job_rules(delivery) for task in tasks_for(rule, [files[path] for path in paths])]
    return tasks + make_tasks(change, [rule for rule in workspace.rules if rule.cadence == "change_cycle"])


def has_panel(options: Options, config: ConfigFile) -> bool:
    """Reviewers that are merely installed do not count: nobody asked for the gate to spend their tokens."""
    return bool(named_reviewers(options, config)) or config.rule_reviewers not in ((), ("all",))


def _ask_host(workspace: Workspace, tasks: Sequence[Task], has_summary: bool) -> Held | None:
    pending = hand_off(workspace, tasks).tasks
    if not pending:
        return None
    lines = (f"- {task.id}: {code_span(task.rule)}, prompt in {task.prompt_file}" for task in pending)
    held = _held(
        f"{count(len(pending), 'review')} must pass before this step can end:",
        "\n".join(lines),
        "Have a fresh subagent follow each prompt file. For a review that finds nothing to fix, call "
        "deepwork_mark_review_as_passed with its id. Fix what the others find: an edited output gets a new review."
        + " Send the same work_summary, or it is reviewed anew."
        * has_summary,
    )
    return replace(held, tasks=pending)


def _ask_panel(workspace: Workspace, tasks: Sequence[Task]) -> Held | None:
    result = review_tasks(workspace, tasks, CheckOutcome())
    if result.verdict == "APPROVE":
        return None
    # The report is what lets the user read the findings, and dismiss one.
    report = record_review(workspace, result).report if result.findings else None
    return _held(*_what_to_fix(result), *([f"The full report is in {report}."] if report else []))


def _what_to_fix(result: Result) -> list[str]:
    unfinished = [_unfinished(task) for task in result.tasks if task.status == "incomplete"]
    heading = "These reviews were not finished. Mend the cause, or tell the user:"
    return [
        *describe_findings(finding for finding in result.findings if finding.counts),
        *describe_problems(result.problems),
        *(["\n".join([heading, *unfinished])] if unfinished else []),
    ]


def _unfinished(task: TaskResult) -> str:
    if task.prompt_file:
        return f"- Have a fresh subagent answer {task.prompt_file}, and pipe that to `deepreview submit {task.id}`."
    return f"- {code_span(task.rule)}: {one_line(task.reason or '')}"


def _edited_meanwhile(workspace: Workspace) -> Held | None:
    """Commands and reviewers take time, and the pass is for the content that they saw."""
    change = workspace.change
    edited = [file.path for file in (*change.files, *change.withheld) if change.tree.blob(file.path) != file.new]
    if not edited:
        return None
    return _held(f"{', '.join(map(code_span, edited))} changed while the gate ran. Finish your edits.")


def _held(*paragraphs: str) -> Held:
    return Held(printable("\n\n".join([*paragraphs, _AGAIN])))
