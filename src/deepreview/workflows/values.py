"""Checks the names and types of the inputs and outputs that an agent hands in."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from deepreview.policy.jobs import Job
from deepreview.policy.jobs_file import Step
from deepreview.problems import UsageError, suggestion
from deepreview.system.tree import OutsideProjectError, Tree
from deepreview.workflows.state import Values


def read_inputs(root: Path, job: Job, given: Mapping[str, object]) -> Values:
    return _read(root, job, given, job.arguments, "input")


def read_outputs(root: Path, job: Job, step: Step, given: Mapping[str, object]) -> Values:
    outputs = _read(root, job, given, step.outputs, "output")
    if missing := [name for name, output in step.outputs.items() if output.required and name not in outputs]:
        raise UsageError(f"The step '{step.name}' is missing a required output: {', '.join(missing)}.")
    return outputs


def as_list(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def _read(root: Path, job: Job, given: Mapping[str, object], known: Collection[str], noun: str) -> Values:
    """The values, with each path as it is from the root. An empty value is one that was not given."""
    values: Values = {}
    for name, value in given.items():
        label = f"The {noun} '{name}'"
        if name not in known:
            raise UsageError(f"Unknown {noun} '{name}'. {suggestion(name, known)}")
        if value is None or value == [] or (isinstance(value, str) and not value.strip()):
            continue
        if job.arguments[name].type == "string":
            if not isinstance(value, str):
                raise UsageError(f"{label} must be a string.")
            values[name] = value
        elif isinstance(value, str):
            values[name] = _project_file(root, value, label)
        elif isinstance(value, list) and all(isinstance(item, str) for item in value):
            values[name] = list(dict.fromkeys(_project_file(root, item, label) for item in value))
        else:
            raise UsageError(f"{label} must be a file's path, or a list of paths.")
    return values


def _project_file(root: Path, written: str, label: str) -> str:
    try:
        path = Tree(root, {}, open_unlisted=True).resolve(os.path.realpath(root / written))
    except (OutsideProjectError, ValueError):
        raise UsageError(f"{label} names {written}, which is outside the project ({root}).") from None
    if os.path.isdir(root / path):
        raise UsageError(f"{label} names {written}, which is a folder. List its files.")
    if not os.path.isfile(root / path):
        raise UsageError(f"{label} names {written}, which does not exist. Paths are relative to {root}.")
    if not os.access(root / path, os.R_OK):
        raise UsageError(f"{label} names {written}, which cannot be read. Check its permissions.")
    return path
