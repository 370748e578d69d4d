"""`.deep-review/dismissed.yaml`."""

import fcntl
import os
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec
import yaml
from msgspec import Struct
from msgspec.structs import replace

from deepreview.model.dismissal import Dismissal
from deepreview.policy.files import read_policy_file
from deepreview.policy.shapes import decode
from deepreview.policy.yaml_file import PolicyError, parse_yaml
from deepreview.problems import Problem, UsageError
from deepreview.system.disk import HOME_FOLDER, project_folder, write_atomically
from deepreview.system.tree import Tree

DISMISSALS = f"{HOME_FOLDER}/dismissed.yaml"
_HEAD = "# Findings that do not count. Delete an entry to bring its finding back.\nversion: 1\ndismissed:\n"


class DismissalsFile(Struct, frozen=True, forbid_unknown_fields=True):
    version: Literal[1] = 1
    dismissed: tuple[Dismissal, ...] = ()


def parse_dismissals(content: bytes) -> tuple[Dismissal, ...]:
    return decode(parse_yaml(content, DISMISSALS), DismissalsFile).dismissed


def load_dismissals(tree: Tree) -> tuple[tuple[Dismissal, ...], list[Problem]]:
    try:
        return parse_dismissals(read_policy_file(tree, DISMISSALS) or b""), []
    except PolicyError as error:
        return (), [error.problem()]


def add_dismissals(root: Path, dismissals: Sequence[Dismissal]) -> list[Dismissal]:
    """Appends to the file, so that its comments stay. Returns those that were not already there."""
    file = project_folder(root, HOME_FOLDER) / Path(DISMISSALS).name
    if file.is_symlink():
        raise UsageError(f"{DISMISSALS} is a symlink, and nothing is written through one. Remove it.")
    with _alone_in(file.parent):
        content = file.read_bytes() if file.exists() else b""
        try:
            before = parse_dismissals(content)
            known = {replace(entry, reason="") for entry in before}
            new = [entry for entry in dismissals if replace(entry, reason="") not in known]
            updated = _appended(content, new) if new else content
            if parse_dismissals(updated) != (*before, *new):
                message = "`dismissed` must be the last key, with one `- ` entry for each finding."
                raise PolicyError(DISMISSALS, 1, message)
        except PolicyError as error:
            raise UsageError(f"Nothing was dismissed. {error}") from None
        if new:
            write_atomically(file, updated)
    return new


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """The folder is what is locked: the file is replaced, and a lock file would be left in the project."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _appended(content: bytes, dismissals: Sequence[Dismissal]) -> bytes:
    listed = parse_yaml(content, DISMISSALS).at("dismissed")
    entry = yaml.safe_dump(msgspec.to_builtins(dismissals), sort_keys=False, allow_unicode=True, width=120)
    if listed.items() and listed.node:
        entry = textwrap.indent(entry, " " * listed.node.start_mark.column)
    elif listed.node:
        content = content.replace(b"[]", b"")
    else:
        entry = (_HEAD.replace("version: 1\n", "") if b"version:" in content else _HEAD) + entry
    newline = "\r\n" if b"\r\n" in content else "\n"
    unfinished_line = content and not content.endswith(b"\n")
    return content + ("\n" * bool(unfinished_line) + entry).replace("\n", newline).encode()
