"""The table of back ends, and the way from a reviewer's spec to one of them."""

import shutil
from importlib import import_module
from typing import NamedTuple

from deepreview.problems import UsageError, suggestion
from deepreview.reviewers.protocol import Reviewer
from deepreview.text.strings import one_line


class BackEnd(NamedTuple):
    """`maker` is "module.Class", imported only when asked for. Those with an `example` need a text after the colon."""

    maker: str
    example: str = ""


BACK_ENDS = {
    "claude": BackEnd("claude.Claude"),
    "codex": BackEnd("codex.Codex"),
    "pi": BackEnd("pi.Pi"),
    "anthropic": BackEnd("keyed_api.AnthropicApi", "anthropic:claude-opus-5-6"),
    "openai": BackEnd("keyed_api.OpenAiApi", "openai:gpt-6-sol"),
    "ollama": BackEnd("ollama_api.OllamaApi", "ollama:qwen3-coder"),
    "command": BackEnd("command.Command", "command:./review.sh"),
}
PROGRAMS = ("claude", "codex", "pi")


def make_reviewer(spec: str, *, claude_model: str = "opus") -> Reviewer:
    """The reviewer for `NAME`, `NAME:MODEL` or `command:CMD`. Raises UsageError, and starts nothing."""
    written, _, argument = (part.strip() for part in spec.partition(":"))
    name = written.lower()
    if name not in BACK_ENDS:
        raise UsageError(f"Unknown reviewer '{one_line(written, 80)}'. {_remedy_for(name)}")
    back_end = BACK_ENDS[name]
    if name == "claude":
        argument = argument or claude_model.strip()
    if back_end.example and not argument:
        needed = "a command" if name == "command" else "a model"
        raise UsageError(f"The reviewer '{name}' needs {needed}, as in {back_end.example}.")
    # A model's name may come from a project's config, and it goes onto a command line.
    if name != "command" and (argument.startswith("-") or not argument.isprintable()):
        raise UsageError(f"'{one_line(argument, 80)}' is not the name of a model for the reviewer '{name}'.")
    module, _, maker = back_end.maker.partition(".")
    reviewer: Reviewer = getattr(import_module(f"deepreview.reviewers.{module}"), maker)(argument)
    return reviewer


def installed_programs() -> set[str]:
    return {name for name in PROGRAMS if shutil.which(name)}


def _remedy_for(name: str) -> str:
    if name in ("opus", "sonnet", "haiku"):
        return f"Did you mean 'claude:{name}'?"
    if name == "host":
        return "The reviewer 'host' takes no model."
    return suggestion(name, [*BACK_ENDS, "host"])
