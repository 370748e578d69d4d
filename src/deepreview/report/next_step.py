"""What to do after a run: each step is a few words and the command that does it."""

from typing import NamedTuple

from deepreview.model.results import Result
from deepreview.problems import has_error
from deepreview.report.distinct import sections


class Step(NamedTuple):
    advice: str
    command: str


def next_steps(result: Result, again: str) -> list[Step]:
    """`again` is the command that repeats the run."""
    if result.estimate:
        return [Step("to review, run", again)] if result.tasks else []
    if result.verdict == "REQUEST_CHANGES":
        return [Step("fix what blocks, then run", again), *_dismissal(result)]
    if result.verdict == "INCOMPLETE":
        return _to_finish(result, again)
    if result.verdict == "CONCERN":
        return [Step("fix what you agree with, then run", again), *_dismissal(result)]
    if result.commits_not_covered:
        return [Step("to cover the whole branch, run", "deepreview review")]
    return []


def _dismissal(result: Result) -> list[Step]:
    ids = [entry.finding.id for entry in sections(result.findings).undismissed if entry.finding.counts]
    if not ids:
        return []
    return [Step("if a finding is wrong, run", f"deepreview dismiss {ids[0] if len(ids) == 1 else 'ID'} --reason TEXT")]


def _to_finish(result: Result, again: str) -> list[Step]:
    waiting = [task.id for task in result.tasks if task.prompt_file]
    if waiting:
        submit = f"deepreview submit {waiting[0] if len(waiting) == 1 else 'ID'} < answer.json"
        return [Step("answer each prompt file, and hand the answer in with", submit), Step("then run", again)]
    if result.tasks and all(reviewer.error for reviewer in result.reviewers):
        return [Step("to see which reviewers work here, run", "deepreview doctor"), Step("then run", again)]
    if has_error(result.problems):
        return [Step("deal with each error above, then run", again)]
    return [Step("the answers so far are kept; for the rest, run", again)]
