"""Reads policy files, and the files that they name, without leaving the project."""

import posixpath
from collections.abc import Iterable

from deepreview.model.rules import Reference
from deepreview.policy.yaml_file import MAX_POLICY_BYTES, PolicyError, Value, parse_yaml
from deepreview.system.blob import Blob
from deepreview.system.tree import OutsideProjectError, Tree
from deepreview.text.secrets import without_keys

MAX_REFERENCES = 10
MAX_REFERENCE_BYTES = 100_000


def read_policy_file(tree: Tree, path: str) -> bytes | None:
    """The bytes of a policy file, or None if there is none. Raises PolicyError."""
    try:
        target = tree.resolve(path)
    except OutsideProjectError:
        raise PolicyError(path, 1, "The file is a symlink that leads out of the project.") from None
    blob = tree.blob(target)
    if blob is None:
        if path in tree:
            raise PolicyError(path, 1, f"The file is a symlink to {target}, which does not exist.")
        return None
    if blob.kind == "unreadable":
        raise PolicyError(path, 1, "The file cannot be read. Check its permissions.")
    if blob.size > MAX_POLICY_BYTES:
        raise PolicyError(path, 1, "The file is over 1 MB, the limit for a policy file.")
    if target != path and tree.holds_secrets(target, blob.data):
        raise PolicyError(path, 1, f"The file is a symlink to {target}, which holds secrets.")
    if tree.holds_secrets(path, blob.data):
        raise PolicyError(path, 1, "The file holds secrets or is kept encrypted, and policy goes into prompts.")
    return blob.data


def load_yaml(tree: Tree, path: str) -> Value:
    """A policy file's top value, which is empty if there is no such file. Raises PolicyError."""
    return parse_yaml(read_policy_file(tree, path) or b"", path)


def named_file(tree: Tree, written: str, where: Value) -> tuple[str, Blob | None]:
    """The file that a policy file names, relative to itself: its path from the root, and its content if it exists."""
    try:
        path = tree.resolve(posixpath.join(posixpath.dirname(where.path), written))
    except OutsideProjectError:
        raise where.error(f"The path '{written}' leads out of the project. Copy the file into it.") from None
    return path, tree.blob(path)


def load_references(tree: Tree, wanted: Iterable[tuple[str, str, Value]]) -> tuple[Reference, ...]:
    """Reference files, each given as (path as written, description, place), inlined as far as the caps allow."""
    references, files_left, bytes_left = [], MAX_REFERENCES, MAX_REFERENCE_BYTES
    for written, description, where in wanted:
        if written.startswith(("http://", "https://")):
            references.append(Reference(written, description, absence="a URL, not fetched"))
            continue
        path, blob = named_file(tree, written, where)
        text, absence = None, ""
        if blob is None:
            absence = "missing: there is no such file"
        elif tree.holds_secrets(path, blob.data):
            absence = "withheld: it holds secrets"
        elif blob.kind in ("binary", "unreadable", "submodule"):
            absence = "not shown: it is not readable text"
        elif files_left == 0 or blob.size > bytes_left:
            absence = f"omitted: past the cap of {MAX_REFERENCES} files and {MAX_REFERENCE_BYTES:,} bytes"
        else:
            text, files_left, bytes_left = without_keys(blob.text), files_left - 1, bytes_left - blob.size
        references.append(Reference(path, description, text, absence, blob.digest if blob else ""))
    return tuple(references)
