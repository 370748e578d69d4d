"""Cases that people wrote: a folder for each, with `case.yaml`, `before/` and `after/`."""

import os
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from deepreview.evaluation.cases import Case, Fault
from deepreview.model.change import FileChange
from deepreview.policy.shapes import decode
from deepreview.policy.yaml_file import MAX_POLICY_BYTES, PolicyError, Value, parse_yaml
from deepreview.problems import UsageError, suggestion
from deepreview.system.tree import Tree

CASE_FILE = "case.yaml"

_Line = Annotated[int, Meta(ge=1)]


class FaultEntry(Struct, frozen=True, forbid_unknown_fields=True):
    path: str
    line: _Line
    end_line: _Line | None = None


class CaseFile(Struct, frozen=True, forbid_unknown_fields=True):
    version: Literal[1]
    kind: Literal["bug", "control"]
    description: str = ""
    faults: tuple[FaultEntry, ...] = ()
    deleted: tuple[str, ...] = ()


def read_cases(folder: Path) -> list[Case]:
    """The cases in a folder, by name; or the one case that it is. A single bad case stops them all."""
    try:
        if (folder / CASE_FILE).exists():
            return [_read_case(folder)]
        parts = (CASE_FILE, "before", "after")
        cases = [_read_case(sub) for sub in sorted(folder.iterdir()) if any((sub / part).exists() for part in parts)]
    except PolicyError as error:
        raise UsageError(str(error)) from None
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from None
    if not cases:
        raise UsageError(f"{folder} holds no case. Each is a folder with {CASE_FILE}, before/ and after/.")
    return cases


def _read_case(folder: Path) -> Case:
    with (folder / CASE_FILE).open("rb") as file:
        value = parse_yaml(file.read(MAX_POLICY_BYTES + 1), str(folder / CASE_FILE))
    version = value.at("version")
    if not version.empty and decode(version, int) > 1:
        raise version.error("This case is in a newer format than version 1. Upgrade deepreview.")
    written = decode(value, CaseFile)
    if (written.kind == "bug") != bool(written.faults):
        raise value.at("kind").error("A bug needs at least one entry under 'faults', and a control can have none.")
    before = _tree(folder / "before")
    files = _changed_files(before, _tree(folder / "after"), value)
    return Case(
        name=folder.resolve().name,
        description=written.description.strip(),
        files=tuple(files.values()),
        load_project=lambda: before,
        faults=tuple(_fault(entry, files) for entry in value.at("faults").items()),
    )


def _tree(root: Path) -> Tree:
    paths = []
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        paths += [os.path.relpath(os.path.join(parent, name), root) for name in names if name != ".git"]
    return Tree(root.absolute(), dict.fromkeys(paths, ""))


def _changed_files(before: Tree, after: Tree, case: Value) -> dict[str, FileChange]:
    files = {}
    for path in after.paths:
        old, new = before.blob(path), after.blob(path)
        if new and new.kind in ("unreadable", "oversized"):
            raise case.error(f"after/{path} is {new.kind}.")
        if old != new:
            files[path] = FileChange(path, old, new)
    for entry in case.at("deleted").items():
        path = _path(entry)
        if path not in before or path in after:
            raise entry.error(f"'{path}' is listed as deleted, so it must be in before/ and not in after/.")
        files[path] = FileChange(path, before.blob(path), None)
    if not files:
        raise case.error("The case changes nothing. Put each added or edited file in after/, beside this file.")
    return files


def _fault(entry: Value, files: dict[str, FileChange]) -> Fault:
    written, path = decode(entry, FaultEntry), _path(entry.at("path"))
    if path not in files:
        raise entry.at("path").error(f"The case does not change '{path}'. {suggestion(path, files)}")
    fault, length = Fault(path, written.line, written.end_line or written.line), len(files[path].new_lines)
    if fault.end_line < fault.line:
        raise entry.at("end_line").error("'end_line' cannot come before 'line'.")
    if fault.end_line > max(length, 1):
        raise entry.at("line").error(f"{fault} is past the end of after/{path}, whose last line is {length}.")
    return fault


def _path(value: Value) -> str:
    return os.path.normpath(decode(value, str).strip())
