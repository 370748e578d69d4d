"""`config.yaml`: the project's, laid over the user's."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from deepreview.model.options import MAX_JOBS, MAX_TIMEOUT, BlockOn
from deepreview.policy.files import load_yaml
from deepreview.policy.shapes import Glob, decode
from deepreview.policy.yaml_file import MAX_POLICY_BYTES, PolicyError, Value, parse_yaml
from deepreview.problems import Problem
from deepreview.system.tree import Tree

PROJECT_CONFIG = ".deep-review/config.yaml"

_PANEL_KEYS = ("reviewers", "adversaries")
# Other tools write these too, and no review depends on them.
_HARMLESS_KEYS = ("version", "codex_notified")
_ADDRESS_KEY = r"((anthropic|openai|ollama|claude|codex|api|server)_)?(base_url|api_base|url|host|address|endpoint)"


class ConfigFile(Struct, frozen=True):
    version: Literal[1] = 1
    reviewers: tuple[str, ...] = ()
    adversaries: tuple[str, ...] = ()
    rule_reviewers: tuple[str, ...] = ()
    review_model: str = "opus"
    base: str | None = None
    exclude: tuple[Glob, ...] = ()
    guidelines: tuple[str, ...] = ()
    block_on: BlockOn = "agreed"
    quorum: Annotated[int, Meta(ge=1)] = 1
    prove: bool = False
    effort: Literal["low", "medium", "high"] = "high"
    sandbox_command: tuple[str, ...] = ()
    sandbox_paths: tuple[str, ...] = ()
    jobs: Annotated[int, Meta(ge=1, le=MAX_JOBS)] = 4
    timeout: Annotated[float, Meta(gt=0, le=MAX_TIMEOUT)] = 600.0
    max_calls: Annotated[int, Meta(ge=0)] = 200
    max_tokens: Annotated[int, Meta(ge=0)] | None = None
    codex_notified: bool = False


def user_config_path() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")) / "deepreview/config.yaml"


def load_config(tree: Tree | None) -> tuple[ConfigFile, list[Problem]]:
    """With no tree, the user's config alone. A bad key is a problem, and the other keys still apply."""
    problems: list[Problem] = []
    user, project = {}, {}
    try:
        user = _settings(_user_file(), problems, trusted=True)
    except PolicyError as error:
        problems.append(error.problem())
    try:
        project = _settings(load_yaml(tree, PROJECT_CONFIG), problems, trusted=False) if tree else {}
    except PolicyError as error:
        problems.append(error.problem())
    if any(project.get(key) for key in _PANEL_KEYS):
        user = {key: value for key, value in user.items() if key not in _PANEL_KEYS}
    return ConfigFile(**user | project), problems


def _user_file() -> Value:
    path = user_config_path()
    try:
        with path.open("rb") as file:
            return parse_yaml(file.read(MAX_POLICY_BYTES + 1), str(path))
    except (FileNotFoundError, NotADirectoryError):
        return Value(str(path), None)
    except OSError as error:
        raise PolicyError(str(path), 1, f"The file cannot be read: {error.strerror}.") from None


def _settings(file: Value, problems: list[Problem], *, trusted: bool) -> dict[str, Any]:
    if file.empty:
        return {}
    shapes = {field.name: field.type for field in msgspec.structs.fields(ConfigFile)}
    settings = {}
    for name, value in file.mapping().items():
        try:
            if not trusted:
                _refuse_programs_and_addresses(name, value)
            if name not in shapes:
                problems += _misspelt(name, value, list(shapes))
            elif not value.empty and (setting := decode(value, shapes[name])) != ():
                settings[name] = setting
        except PolicyError as error:
            problems.append(error.problem("warning" if name in _HARMLESS_KEYS else "error"))
    return settings


def _refuse_programs_and_addresses(name: str, value: Value) -> None:
    """Whoever can change a project must not get to choose what runs on a reviewer's machine, or where its code goes."""
    if re.fullmatch(_ADDRESS_KEY, name.lower()):
        raise value.error(f"A project's config cannot set an address ('{name}'). Use the back end's own variable.")
    if name in ("sandbox_command", "sandbox_paths"):
        raise value.error(f"A project's config cannot set '{name}'. Put it in your own config, {user_config_path()}.")
    if name in (*_PANEL_KEYS, "rule_reviewers"):
        for item in value.items():
            spec = decode(item, str)
            if spec.partition(":")[0].strip().lower() in ("command", "host") or "://" in spec:
                raise item.error(
                    "A project's config cannot name a `command:` or `host` reviewer, or an address. "
                    "Use --reviewer, DEEPREVIEW_REVIEWERS or your own config."
                )


def _misspelt(name: str, value: Value, known: list[str]) -> list[Problem]:
    """Other tools keep their own keys here, so only one that looks like ours is worth a warning."""
    from difflib import get_close_matches

    return [
        value.error(f"The key '{name}' is ignored. Did you mean '{meant}'?").problem("warning")
        for meant in get_close_matches(name.lower(), known, n=1, cutoff=0.8)
    ]
