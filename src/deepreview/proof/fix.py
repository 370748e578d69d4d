"""Checks where a script and its fix would write, applies the fix in memory, and writes it as a patch."""

import difflib
import io
import os
import posixpath
import re
from collections.abc import Iterator, Mapping

from deepreview.proof.script import Replacement, Script
from deepreview.proof.versions import Versions
from deepreview.system.sandbox import File
from deepreview.system.sandbox_files import folders_above, lies_beneath
from deepreview.system.tree import OutsideProjectError
from deepreview.text.secrets import is_secret
from deepreview.text.strings import one_line

_MAX_NAME_BYTES = 255


class RefusedScriptError(Exception):
    """The script is not run. The message is a sentence for the user and the reviewer."""


def script_file(script: Script, versions: Versions) -> dict[str, File]:
    if not script.symptom.strip():
        raise RefusedScriptError("The script names no symptom.")
    if not script.command or any("\0" in word for word in script.command):
        raise RefusedScriptError("The script has no command that could be run.")
    path = _in_project(script.path, versions, "The script")
    if _is_taken(path, versions):
        raise RefusedScriptError(f"The script's path, {_shown(path)}, is already part of the project.")
    return {path: File(script.content.encode(), executable=True)}


def fixed_files(script: Script, versions: Versions) -> dict[str, File]:
    """The files that the fix edits, as they are after it."""
    files: dict[str, File] = {}
    for edit in script.fix:
        path = _in_project(edit.path, versions, "The fix")
        if path == _in_project(script.path, versions, "The script"):
            raise RefusedScriptError("The fix edits the script, and not the project.")
        before = files.get(path) or _reviewed_file(path, versions)
        if before is None and (edit.old or _is_taken(path, versions)):
            raise RefusedScriptError(f"The fix edits {_shown(path)}, which is no text file under review.")
        files[path] = File(_replaced(before.data, edit), before.executable) if before else File(edit.new.encode())
    return files


def as_patch(files: Mapping[str, File], versions: Versions) -> bytes:
    """For `git apply`, from the project's root."""
    return b"".join(line for path, file in files.items() for line in _diff(path, _reviewed_file(path, versions), file))


def _in_project(written: str, versions: Versions, whose: str) -> str:
    """The path from the root, with the project's own links followed."""
    try:
        path = versions.change.tree.resolve(written)
    except (OutsideProjectError, ValueError):
        raise RefusedScriptError(f"{whose} is refused: its path {_shown(written)} leaves the project.") from None
    installed = {*versions.survey.dependency_folders, *versions.survey.shared_folders}
    in_the_way = lies_beneath(path, versions.change.tree.entries) or (
        lies_beneath(path, installed) and path not in versions.change.tree
    )
    too_long = any(len(os.fsencode(name)) > _MAX_NAME_BYTES for name in path.split("/"))
    if not path or in_the_way or too_long or is_secret(path):
        raise RefusedScriptError(f"{whose} is refused: {_shown(written)} is no place for a file of the project's own.")
    return path


def _is_taken(path: str, versions: Versions) -> bool:
    tree, view = versions.change.tree, versions.reviewed
    if path in tree or tree.under(path):
        return True
    hidden = any(place in view.hidden for place in (path, *folders_above(path)))
    return not hidden and os.path.lexists(tree.root / path)


def _reviewed_file(path: str, versions: Versions) -> File | None:
    if path in versions.reviewed.written:
        return versions.reviewed.written[path]
    tree = versions.change.tree
    blob = tree.blob(path) if path in tree and path not in versions.reviewed.hidden else None
    return File(blob.data, blob.executable) if blob and blob.kind == "text" else None


def _replaced(data: bytes, edit: Replacement) -> bytes:
    old, new = edit.old.encode(), edit.new.encode()
    # A reviewer is shown no carriage returns.
    if data.count(b"\r\n") * 2 > data.count(b"\n"):
        old, new = (re.sub(rb"\r?\n", b"\r\n", text) for text in (old, new))
    if (times := data.count(old)) != 1:
        fault = f"is there {times} times" if times and old else "is not there" if old else "is empty"
        raise RefusedScriptError(f"The fix does not apply to {_shown(edit.path)}: its `old` text {fault}.")
    return data.replace(old, new)


def _diff(path: str, before: File | None, after: File) -> Iterator[bytes]:
    if before and before.data == after.data:
        return
    old_name, new_name = _quoted(posixpath.join("a", path)), _quoted(posixpath.join("b", path))
    yield b"diff --git %s %s\n" % (old_name, new_name)
    if before is None:
        yield b"new file mode 100644\n"
    old, new = io.BytesIO(before.data if before else b"").readlines(), io.BytesIO(after.data).readlines()
    for line in difflib.diff_bytes(difflib.unified_diff, old, new, old_name if before else b"/dev/null", new_name):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _quoted(name: str) -> bytes:
    """As git writes a name that has more than plain characters."""
    raw = os.fsencode(name)
    if re.fullmatch(rb"[\w./@+-]+", raw):
        return raw
    return b'"%s"' % re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % byte[0][0], raw)


def _shown(path: str) -> str:
    return f"'{one_line(path, 200)}'"
