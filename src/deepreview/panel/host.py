"""The `host` reviewer: the prompt is left in a file, and the host hands its answer in with `submit`."""

import re

from deepreview.model.answers import Answer
from deepreview.model.change import Change
from deepreview.model.task import Task
from deepreview.problems import UsageError
from deepreview.reviewers.answer import parse_answer
from deepreview.reviewers.protocol import ReviewerError
from deepreview.store.cache import Cache, Submission
from deepreview.system.disk import HOST_PROMPTS, generated_folder, write_atomically
from deepreview.tasks.matching import ID_PATTERN
from deepreview.text.strings import one_line


def ask_host(cache: Cache, change: Change, task: Task, prompt: str) -> str:
    """Returns the prompt file's path."""
    try:
        write_atomically(generated_folder(change.root, HOST_PROMPTS) / f"{task.id}.md", prompt)
        cache.set_submission(task.id, Submission(change.fingerprint))
    except OSError as error:
        raise ReviewerError("failed", f"The prompt could not be written: {error.strerror}.") from None
    return f"{HOST_PROMPTS}/{task.id}.md"


def submit(cache: Cache, task_id: str, text: str) -> Answer:
    asked = cache.submission(task_id) if re.fullmatch(ID_PATTERN, task_id) else None
    if asked is None:
        raise UsageError(f"No task '{one_line(task_id, 130)}' waits for an answer. Run `review --reviewer host` first.")
    try:
        answer = parse_answer(text)
    except ReviewerError as error:
        raise UsageError(f"Nothing was recorded. {error}") from None
    cache.set_submission(task_id, Submission(asked.change, answer))
    return answer


def take_submission(cache: Cache, change: Change, task: Task) -> Answer | None:
    """The submitted answer, once, and on the same terms as a cached one."""
    submission = cache.submission(task.id)
    if submission is None or submission.answer is None:
        return None
    cache.set_submission(task.id, None)
    return submission.answer if submission.answer.clean or submission.change == change.fingerprint else None
