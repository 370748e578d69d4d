"""The tools that a model behind an API may use: it can list, read and search the project's listed files."""

import math
import posixpath
import time
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import regex
from msgspec import Struct

from deepreview.model.change import lines_of
from deepreview.system.tree import Tree
from deepreview.text.globs import GlobError, Globs

MAX_RESULT_CHARACTERS = 20_000
SEARCH_SECONDS = 5.0
_MAX_LINE_CHARACTERS = 500
_MAX_PATTERN_CHARACTERS = 500
_MAX_REPEATS = 10_000
_FILES_AT_ONCE = 20


def _tool(name: str, description: str, required: list[str], **properties: tuple[str, str]) -> dict[str, Any]:
    described = {key: {"type": kind, "description": text} for key, (kind, text) in properties.items()}
    parameters = {"type": "object", "properties": described, "required": required}
    return {"name": name, "description": description, "parameters": parameters}


_GLOB = ("string", "Only the paths that match, such as src/**/*.py")
TOOLS = (
    _tool(
        "read_file",
        "Read a file of the project, with line numbers.",
        ["path"],
        path=("string", "From the project's root"),
        first_line=("integer", "Where to start; 1 if left out"),
    ),
    _tool(
        "search",
        "Find the lines of the project that match a regular expression.",
        ["pattern"],
        pattern=("string", "A regular expression"),
        glob=_GLOB,
    ),
    _tool("list_files", "List the project's files.", [], glob=_GLOB),
)


class _Arguments(Struct):
    path: str = ""
    first_line: int | None = None
    pattern: str = ""
    glob: str | None = None


class _Refusal(Exception):
    """Its message is the tool's result."""


def use_tool(tree: Tree, name: str, arguments: str, room: int = MAX_RESULT_CHARACTERS) -> str:
    """What the model is told, in about `room` characters at most. A wrong call gets a result that says so."""
    tools = {"read_file": _read_file, "search": _search, "list_files": _list_files}
    if name not in tools:
        return f"Error: the only tools are {', '.join(tools)}."
    try:
        given = msgspec.json.decode(arguments or "{}", type=_Arguments, strict=False)
        return _bounded(tools[name](tree, given), min(room, MAX_RESULT_CHARACTERS))
    except (_Refusal, GlobError, msgspec.DecodeError) as error:
        return f"Error: {error}"


def _bounded(lines: Iterator[str], room: int) -> str:
    shown = []
    for line in lines:
        short = line if len(line) <= _MAX_LINE_CHARACTERS else line[:_MAX_LINE_CHARACTERS] + " [line cut]"
        room -= len(short) + 1
        if room < 0:
            shown.append("[There is more. Narrow the request, or read on from a later line.]")
            break
        shown.append(short)
    return "\n".join(shown) or "Nothing."


def _read_file(tree: Tree, given: _Arguments) -> Iterator[str]:
    path = posixpath.normpath(given.path.removeprefix(f"{tree.root}/"))
    blob = tree.blob(path) if _is_readable(tree, path) else None
    if blob is None or tree.holds_secrets(path, blob.data):
        raise _Refusal("that is not a file of the project that you may read. list_files names them.")
    if blob.kind != "text":
        raise _Refusal(f"that is not a text file ({blob.kind}).")
    skipped = max((given.first_line or 1) - 1, 0)
    for number, line in enumerate(lines_of(blob, path)[skipped:], skipped + 1):
        yield f"{number}\t{line}"


def _is_readable(tree: Tree, path: str) -> bool:
    if path not in tree or tree.holds_secrets(path):
        return False
    # A listed folder may have been replaced by a link since git listed it.
    folder = (tree.root / path).parent
    return folder.resolve() == tree.root.resolve() / posixpath.dirname(path)


def _list_files(tree: Tree, given: _Arguments) -> Iterator[str]:
    glob = (given.glob or "").strip()
    # Models write `*.py` and `src` for what lies anywhere in the project and anywhere in that folder.
    globs = Globs([glob, f"**/{glob}", f"{glob}/**"] if glob not in ("", ".") else ["**"])
    return (path for path in tree.paths if globs.matches(path) and not tree.holds_secrets(path))


def _search(tree: Tree, given: _Arguments) -> Iterator[str]:
    pattern = _compiled(given.pattern)
    deadline = time.monotonic() + SEARCH_SECONDS
    try:
        for path, lines in _texts(tree, list(_list_files(tree, given))):
            for number, line in enumerate(lines, 1):
                if (seconds_left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError
                if pattern.search(line, timeout=seconds_left):
                    yield f"{path}:{number}: {line}"
    except (TimeoutError, MemoryError):
        yield "[The search took too long and is not complete. Use a simpler pattern, or a glob.]"


def _compiled(pattern: str) -> regex.Pattern[str]:
    # Counted repeats are unrolled when the pattern is compiled, where no time limit applies.
    repeats = math.prod(int(count) or 1 for count in regex.findall(r"\{\s*(\d+)", pattern[:_MAX_PATTERN_CHARACTERS]))
    if not pattern or len(pattern) > _MAX_PATTERN_CHARACTERS or repeats > _MAX_REPEATS:
        raise _Refusal("give a short, simple `pattern`.")
    try:
        return regex.compile(pattern, cache_pattern=False)
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        raise _Refusal(f"that is not a regular expression: {error}.") from None


def _texts(tree: Tree, paths: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    for start in range(0, len(paths), _FILES_AT_ONCE):
        batch = [path for path in paths[start : start + _FILES_AT_ONCE] if _is_readable(tree, path)]
        for path, blob in sorted(tree.blobs(batch).items()):
            if not tree.holds_secrets(path, blob.data):
                yield path, lines_of(blob, path)
