"""Settles which model Pi is to use. Left to itself, Pi takes any other when the chosen one is missing."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct, field

from deepreview.reviewers.child import Program, json_lines
from deepreview.reviewers.failures import quoted
from deepreview.reviewers.pi_settings import PiSettings
from deepreview.reviewers.protocol import ReviewerError
from deepreview.system.process import Finished
from deepreview.text.strings import one_line

LOGIN = "Start `pi` and use /login, or set your provider's key."
PROGRAM = Program("pi", "@earendil-works/pi-coding-agent", LOGIN, "1.5.0")

_GUARD = Path(__file__).with_name("pi_guard.mjs")
_NO_RESOURCES = (
    *("--no-mcp", "--no-skills", "--no-prompt-templates", "--no-themes", "--no-context-files"),
    *("--no-approve", "--offline", "--no-session"),
)
_QUESTIONS = '{"type": "get_state"}\n{"type": "get_available_models"}\n'
_NO_SUCH_MODEL = re.compile(
    r'Unknown provider ".*?"|Model ".*" (not found\.|is ambiguous)|No models match pattern ".*"'
)
_FROM_EXTENSION = "A reviewer loads none of your extensions: put the provider in Pi's models.json."


class _Model(Struct, frozen=True, rename="camel"):
    provider: str
    id: str
    base_url: str = ""


class _Facts(Struct):
    model: _Model | None = None
    models: list[_Model] = field(default_factory=list)


class _Response(Struct):
    data: _Facts


class PiModel:
    """`written` is what follows `pi:`. Making one reads the user's settings. Anything here may raise ReviewerError."""

    def __init__(self, written: str) -> None:
        self._settings = PiSettings()
        if written:
            provider, slash, model = written.partition("/")
            self._provider, self._model = (provider, model) if slash else ("", written)
        else:
            self._provider, self._model = self._settings.default_provider, self._settings.default_model
        # As `--model` takes it. Empty where the user leaves the choice to Pi.
        self.name = f"{self._provider}/{self._model}" if self._provider and self._model else self._model

    def destination(self) -> str:
        return self._settings.destination(*self._chosen)

    @cached_property
    def flags(self) -> list[str]:
        """For a Pi that loads nothing of anyone's setup, and uses this model or fails."""
        self._refuse_if_from_extension()
        return [*self._isolating_flags, *_model_flags(*self._chosen)]

    def has_login(self) -> bool:
        self._refuse_if_from_extension()
        providers = {model.provider.lower() for model in self._isolated.models}
        return bool(providers) and self._chosen[0].lower() in providers

    def _refuse_if_from_extension(self) -> None:
        """An extension can point one of Pi's own providers at a gateway, and only running it shows that."""
        if not self._settings.has_extensions:
            return
        usual = _ask_pi([*_NO_RESOURCES, *self._as_asked]).model
        if usual != self._isolated.model:
            name = one_line(f"{usual.provider}/{usual.id}" if usual else self.name, 120)
            raise ReviewerError("unavailable", f"An extension sets up Pi's model {name}. {_FROM_EXTENSION}")

    @cached_property
    def _chosen(self) -> tuple[str, str]:
        """The provider and the model. Pi is asked only for what the user has left open."""
        if self._provider and self._model:
            return self._provider, self._model
        picked = self._isolated.model
        if picked is None or not self._isolated.models:
            raise ReviewerError("unavailable", f"pi is not logged in. {LOGIN}")
        if self._provider not in ("", picked.provider):
            raise ReviewerError("unavailable", "Pi's settings have a defaultProvider but no defaultModel. Set both.")
        return picked.provider, self._model or picked.id

    @cached_property
    def _isolated(self) -> _Facts:
        return _ask_pi([*self._isolating_flags, *self._as_asked])

    @property
    def _isolating_flags(self) -> list[str]:
        return [*_NO_RESOURCES, "--no-extensions", *self._settings.provider_extensions, "--extension", str(_GUARD)]

    @property
    def _as_asked(self) -> list[str]:
        return _model_flags(self._provider, self._model) if self._model else []


def _model_flags(provider: str, model: str) -> list[str]:
    # Without --provider, `a/b` may be taken for the model of that name at OpenRouter.
    return ["--provider", provider, "--model", f"{provider}/{model}"] if provider else ["--model", model]


def _ask_pi(flags: Sequence[str]) -> _Facts:
    """The model that Pi would use, and those for which it has a login. It gets no prompt and no project."""
    finished = PROGRAM.question("--mode", "rpc", *flags, stdin=_QUESTIONS)
    responses = [response.data for response in json_lines(finished.stdout, _Response)]
    if not responses and "No models available" in finished.stderr:
        return _Facts()
    # Pi only warns of a missing one of `enabledModels`, and goes on to another.
    if not responses or ("--model" not in flags and "No models match" in finished.stderr):
        raise start_failure(finished)
    model = next((facts.model for facts in responses if facts.model), None)
    return _Facts(model, [model for facts in responses for model in facts.models])


def start_failure(finished: Finished) -> ReviewerError:
    """The error for a Pi that ended before any model answered."""
    if "No API key found" in finished.stderr:
        return ReviewerError("unavailable", f"pi is not logged in. {LOGIN}")
    if missing := _NO_SUCH_MODEL.search(finished.stderr):
        message = f"{quoted(missing[0])} `pi --list-models` names those that it has. {_FROM_EXTENSION}"
        return ReviewerError("unavailable", message)
    if broken := re.search("deepreview: (.*)", finished.stderr):
        return ReviewerError("unavailable", f"Pi's models.json may say where prompts go: {quoted(broken[1])}")
    return PROGRAM.crash(finished)
