"""The names that a file's edits are about, and how much each matters."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from deepreview.code.file_kinds import is_test
from deepreview.code.grammars import family_of
from deepreview.code.outline import Definition, Outline
from deepreview.model.change import FileChange

# What was done to a definition decides how likely its users are to be broken.
REMOVED, NEW_SIGNATURE, NEW_BODY, ADDED = 3.0, 2.5, 1.2, 0.6
_NEW_MEMBERS, _AROUND_THE_EDIT, _ASSIGNED_FIELD = 0.6, 0.5, 1.0
_NEW_CALL, _REPEATED_CALL = 1.0, 0.5
IN_A_TEST = 0.2

CONSTRUCTORS = {"__init__", "__new__", "__post_init__", "constructor"}
_NAMED_AFTER_FOLDER = {"index", "__init__", "mod", "lib"}
_MAX_WORDS = 500


class Edited(NamedTuple):
    """A name whose users may be affected. `home` is the path under which they know it."""

    name: str
    home: str
    weight: float
    member: bool = False
    owner: str = ""
    private: bool = False
    # What the change adds has no users yet but in the change, or through a type that it overrides.
    added: bool = False


class Called(NamedTuple):
    """A name that new lines of `caller` call. `imported` are the words of that file's imports."""

    name: str
    caller: str
    weight: float
    qualifier: str | None
    imported: frozenset[str]


class Versions(NamedTuple):
    """The outlines of a changed file, with the mentions of `words_to_follow`."""

    old: Outline | None
    new: Outline | None


def words_to_follow(lines: Sequence[str]) -> list[str]:
    """What these lines may call or assign to. The outline then tells which do."""
    words = re.findall(r"(?<![\w$])([^\W\d][\w$]*+)(?= ?[(<!]|::<|\?\.\(| *[-+*/|&?]{0,2}=)", "\n".join(lines))
    tags = re.findall(r"<([A-Z]\w*)", "\n".join(lines))
    return list(dict.fromkeys(words + tags))[:_MAX_WORDS]


def module_word(path: str) -> str:
    """The word by which other files import this one."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    if stem in _NAMED_AFTER_FOLDER or family_of(path) == "go":
        stem = posixpath.basename(folder.removesuffix("/src"))
    return max(re.findall(r"\w+", stem), key=len, default="")


def is_distinctive(name: str) -> bool:
    """Whether a name has several words, and so is unlikely to mean two things."""
    return len(name) > 5 and bool(re.search(r"[a-z0-9][A-Z]|[A-Z]{2}[a-z]|[^\W_]_[^\W_]", name))


def edited_names(file: FileChange, versions: Versions) -> list[Edited]:
    old, new = versions.old or Outline(), versions.new or Outline()
    old_path = file.renamed_from or file.path
    names = []
    # Without an outline of the other version, nothing can be told to be added or removed.
    for definition, weight in _touched(old, removed_line_numbers(file)):
        is_removed = bool(versions.new or not file.new_lines) and not _has(new, definition)
        names.append(_edited(definition, old_path, REMOVED if is_removed else weight))
    for definition, weight in _touched(new, sorted(file.added_lines)):
        is_added = bool(versions.old or not file.old_lines) and not _has(old, definition)
        names.append(_edited(definition, file.path, ADDED if is_added else weight)._replace(added=is_added))
    if _importers_must_change(file):
        names += [_edited(one, old_path, NEW_SIGNATURE) for one in old.definitions if not one.member]
    names += _assigned_fields(file, old, new)
    share = IN_A_TEST if is_test(file.path) else 1
    return [name._replace(weight=name.weight * share) for name in names if _can_be_searched(name.name)]


def called_names(file: FileChange, versions: Versions) -> list[Called]:
    new = versions.new or Outline()
    removed_lines = set(removed_line_numbers(file))
    before = {mention.name for mention in (versions.old or Outline()).mentions if mention.line in removed_lines}
    defined_at = {(definition.name, definition.line) for definition in new.definitions}
    share = IN_A_TEST if is_test(file.path) else 1
    calls = []
    for mention in new.mentions:
        is_new_call = mention.role == "call" and mention.line in file.added_lines
        if is_new_call and (mention.name, mention.line) not in defined_at and _can_be_searched(mention.name):
            weight = _REPEATED_CALL if mention.name in before else _NEW_CALL
            calls.append(Called(mention.name, file.path, weight * share, mention.qualifier, new.imported))
    return list(dict.fromkeys(calls))


def _assigned_fields(file: FileChange, old: Outline, new: Outline) -> Iterator[Edited]:
    """Whoever reads a field relies on what is written to it. A line that was only moved writes what it did."""
    before = _assignments(old, file.old_lines, set(removed_line_numbers(file)))
    after = _assignments(new, file.new_lines, file.added_lines)
    for name, _ in sorted(before ^ after):
        yield Edited(name, file.path, _ASSIGNED_FIELD, member=True, private=not is_distinctive(name))


def _assignments(outline: Outline, lines: Sequence[str], changed: Container[int]) -> set[tuple[str, str]]:
    writes = [mention for mention in outline.mentions if mention.role == "write" and mention.qualifier is not None]
    return {(mention.name, lines[mention.line - 1].strip()) for mention in writes if mention.line in changed}


def removed_line_numbers(file: FileChange) -> list[int]:
    return [line + 1 for edit in file.edits for line in range(edit.old_start, edit.old_end)]


def _touched(outline: Outline, lines: Sequence[int]) -> Iterator[tuple[Definition, float]]:
    """The definitions that hold any of the lines, which are in order."""
    holding = [one for one in outline.definitions if _count(lines, one.start, one.end)]
    for position, definition in enumerate(holding):
        edited = _count(lines, definition.start, definition.end)
        if _count(lines, definition.start, definition.signature_end):
            yield definition, NEW_SIGNATURE if definition.kind != "value" or definition.length < 4 else NEW_BODY
        elif edited > _edited_inside(holding, position, lines):
            yield definition, _NEW_MEMBERS if definition.kind == "type" else NEW_BODY
        elif definition.kind != "type":
            yield definition, _AROUND_THE_EDIT


def _edited_inside(holding: Sequence[Definition], position: int, lines: Sequence[int]) -> int:
    """How many of the lines lie in the named functions inside a definition."""
    total, reached = 0, 0
    for later in range(position + 1, len(holding)):
        inner = holding[later]
        if inner.start > holding[position].end:
            break
        if inner.name and inner.kind == "function" and inner.start > reached:
            total, reached = total + _count(lines, inner.start, inner.end), inner.end
    return total


def _count(lines: Sequence[int], first: int, last: int) -> int:
    return bisect_left(lines, last + 1) - bisect_left(lines, first)


def _has(outline: Outline, definition: Definition) -> bool:
    return (definition.owner, definition.name) in outline.names


def _edited(definition: Definition, home: str, weight: float) -> Edited:
    if definition.owner and definition.name in (*CONSTRUCTORS, definition.owner):
        return Edited(definition.owner, home, min(weight, NEW_SIGNATURE))
    return Edited(definition.name, home, weight, definition.member, definition.owner, definition.private)


def _importers_must_change(file: FileChange) -> bool:
    if not file.renamed_from:
        return False
    if family_of(file.path) == "go":
        return posixpath.dirname(file.path) != posixpath.dirname(file.renamed_from)
    return posixpath.splitext(file.path)[0] != posixpath.splitext(file.renamed_from)[0]


def _can_be_searched(name: str) -> bool:
    """Python's special methods are called by the language, and not by name."""
    is_special = name.startswith("__") and name.endswith("__")
    return not is_special and name != "_" and bool(re.fullmatch(r"[\w$]{1,100}", name))
