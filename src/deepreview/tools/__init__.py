"""The `deepwork_*` tools that hosts call. A tool is a function of the current folder and its keyword arguments."""

import inspect
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path

import msgspec

from deepreview.problems import UsageError, suggestion

PREFIX = "deepwork_"
# For the tools that DeepWork does not have.
OWN_PREFIX = "deepreview_"

# Each tool's module, which is imported only when the tool is called.
TOOLS = {
    "get_review_instructions": "reviews",
    "get_configured_reviews": "reviews",
    "mark_review_as_passed": "reviews",
    "get_named_schemas": "schemas",
    "check_written_file": "written_file",
    "get_workflows": "workflows",
    "start_workflow": "workflows",
    "finished_step": "workflows",
    "go_to_step": "workflows",
    "abort_workflow": "workflows",
    "get_active_workflow": "workflows",
    "dismiss": "findings",
    "submit": "findings",
}


def full_name(short: str) -> str:
    return (OWN_PREFIX if TOOLS[short] == "findings" else PREFIX) + short


def find_tool(name: str) -> Callable[..., object]:
    """The prefix may be left out. Raises UsageError."""
    short = name.removeprefix(PREFIX).removeprefix(OWN_PREFIX)
    if short not in TOOLS:
        raise UsageError(f"Unknown tool '{name}'. {suggestion(short, TOOLS)}")
    tool: Callable[..., object] = getattr(import_module(f"{__name__}.{TOOLS[short]}"), short)
    return tool


def call_tool(tool: Callable[..., object], folder: Path, arguments: Mapping[str, object]) -> object:
    """Check the arguments against the tool's signature, and call it. Null is the same as absent."""
    _, *parameters = inspect.signature(tool).parameters.values()
    names = [parameter.name for parameter in parameters]
    for name in arguments:
        if name not in names:
            raise UsageError(f"Unknown argument '{name}' for {full_name(tool.__name__)}. {suggestion(name, names)}")
    checked = {}
    for parameter in parameters:
        if (value := arguments.get(parameter.name)) is not None:
            checked[parameter.name] = _converted(value, parameter)
        elif parameter.default is parameter.empty:
            raise UsageError(f"{full_name(tool.__name__)} needs the argument '{parameter.name}'.")
    return tool(folder, **checked)


def _converted(value: object, parameter: inspect.Parameter) -> object:
    try:
        return msgspec.convert(value, parameter.annotation)
    except (msgspec.ValidationError, UnicodeError) as error:
        choices = [choice for choice in getattr(parameter.annotation, "__args__", ()) if isinstance(choice, str)]
        hint = f" {suggestion(str(value), choices)}" if choices else ""
        raise UsageError(f"The argument '{parameter.name}' is wrong: {error}.{hint}") from None
