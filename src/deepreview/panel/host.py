"""The `host` reviewer: the prompt is left in a file, and the host hands its answer in with `submit`."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from deepreview.model.answers import Answer
from deepreview.model.events import Asked
from deepreview.panel.budget import RefusedError
from deepreview.panel.question import FINDINGS, Question
from deepreview.problems import UsageError
from deepreview.reviewers.json_in_text import last_object_with
from deepreview.reviewers.protocol import ReviewerError
from deepreview.store.cache import Cache
from deepreview.store.records import read_record, remove_record, write_record
from deepreview.system.disk import HOST_PROMPTS, generated_folder, write_atomically
from deepreview.tasks.matching import ID_PATTERN
from deepreview.text.encoding import to_json
from deepreview.text.strings import one_line


class WaitingError(RefusedError):
    def __init__(self, question_id: str) -> None:
        super().__init__(f"It waits for `deepreview submit {question_id}`.")
        self.question_id = question_id
        self.prompt_file = f"{HOST_PROMPTS}/{question_id}.md"


class Submission(Struct, frozen=True, omit_defaults=True):
    """What the host was asked, and then its answer. The first release stored neither `key` nor `text`, but `answer`."""

    key: str = ""
    required_key: str = FINDINGS.required_key
    asked: Asked = Asked()
    text: str | None = None
    answer: Answer | None = None


def submission(cache: Cache, question_id: str) -> Submission | None:
    stored = read_record(_path(cache, question_id), Submission) if re.fullmatch(ID_PATTERN, question_id) else None
    return replace(stored, text=to_json(stored.answer), answer=None) if stored and stored.answer else stored


def leave_for_host(cache: Cache, root: Path, question: Question[Any]) -> WaitingError:
    """Raises ReviewerError if the prompt cannot be written."""
    try:
        write_atomically(generated_folder(root, HOST_PROMPTS) / f"{question.id}.md", question.prompt.text)
        write_record(_path(cache, question.id), Submission(question.key, question.form.required_key, question.asked))
    except OSError as error:
        raise ReviewerError("failed", f"The prompt could not be written: {error.strerror}.") from None
    return WaitingError(question.id)


def submit(cache: Cache, question_id: str, text: str) -> Answer | None:
    """Returns the answer, if the question asked for findings."""
    asked = submission(cache, question_id)
    if asked is None:
        name = one_line(question_id, 130)
        raise UsageError(f"No task '{name}' waits for an answer. Run `review --reviewer host` first.")
    try:
        last_object_with(text, asked.required_key)
        answer = FINDINGS.parse(text) if asked.required_key == FINDINGS.required_key else None
    except ReviewerError as error:
        raise UsageError(f"Nothing was recorded. {error}") from None
    write_record(_path(cache, question_id), replace(asked, text=text))
    return answer


def discard_submission(cache: Cache, question_id: str) -> None:
    remove_record(_path(cache, question_id))


def _path(cache: Cache, question_id: str) -> Path:
    return cache.folder / "host" / question_id
