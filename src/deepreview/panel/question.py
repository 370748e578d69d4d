"""A question to a reviewer. A review, a follow-up, a corrected quote, a verification and a proof are each one."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from msgspec import Struct

from deepreview.model.answers import Answer
from deepreview.model.events import Asked
from deepreview.prompts.prompt import Prompt
from deepreview.reviewers.answer import parse_answer
from deepreview.reviewers.schema import ANSWER_SCHEMA

T = TypeVar("T")


class AnswerForm(Struct, Generic[T], frozen=True):
    # The key that the answer's JSON object must have.
    required_key: str
    schema: dict[str, Any]
    # Raises ReviewerError. What it returns is cached as JSON, and read back as `shape`.
    parse: Callable[[str], T]
    shape: type[T]


class Question(Struct, Generic[T], frozen=True, kw_only=True):
    # Has the form of a task id. The `host` reviewer submits its answer under it.
    id: str
    # A few words for progress.
    label: str
    # A digest of all that the answer depends on, but for the reviewer and the wording of the templates.
    key: str
    prompt: Prompt
    form: AnswerForm[T]
    # The source and name of the rule that it is about, if it is about one.
    rule: tuple[str, str] | None = None
    asked: Asked = Asked()
    # An answer that fails this counts in this run, and is not cached.
    is_whole: Callable[[T], bool] = lambda answer: True


FINDINGS = AnswerForm("findings", ANSWER_SCHEMA, parse_answer, Answer)
