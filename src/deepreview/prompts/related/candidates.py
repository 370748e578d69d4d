"""Chooses the few files worth parsing from all those in which a name occurs."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

from deepreview.change.marks import marked_generated
from deepreview.code.file_kinds import is_test
from deepreview.code.grammars import family_of
from deepreview.code.outline import OutlineRequest, read_outlines
from deepreview.code.pruning import pruned
from deepreview.code.search import Found, Search
from deepreview.model.change import Change, FileChange
from deepreview.prompts.material import is_on_disk
from deepreview.prompts.related.names import CONSTRUCTORS, IN_A_TEST, Called, Edited, is_distinctive, module_word
from deepreview.prompts.related.relevance import RARE, Source, can_name, nearness, share_a_package
from deepreview.system.parallel import in_parallel

_MAX_FILES = 100
_MAX_FILE_BYTES = 3_000_000
_MAX_PARSED_CHARACTERS = 1_000_000
_MAX_OPENED = 400
_USERS_PER_NAME = 30
_DEFINERS_PER_NAME = 4
_MAX_UNTRACKED = 2_000
_COUNTLESS = 10_000


class Candidates(NamedTuple):
    sources: list[Source]
    # By name: in how many files of the project it occurs, and how many seem to define it.
    files_with: dict[str, int]
    files_defining: dict[str, int]


def find_candidates(
    change: Change, edited: Sequence[Edited], called: Sequence[Called], left_out: Callable[[FileChange], str | None]
) -> Candidates:
    """All of the names are of one family of languages."""
    homes = [name.home for name in edited] + [name.caller for name in called]
    family = family_of(homes[0]) or ""
    mentioning, defining = _search(change, family, edited, called, homes[0])
    neighbours = _neighbours(change, [name.home for name in edited if name.name in mentioning.too_common])
    ranked = [(name.name, name.weight, _likely_users(name, mentioning, neighbours)) for name in edited]
    ranked += [(name.name, name.weight, _likely_definers(name, defining)) for name in called]
    promise: dict[str, float] = defaultdict(float)
    names_in: dict[str, set[str]] = defaultdict(set)
    for word, weight, likely in ranked:
        for position, (likelihood, path) in enumerate(likely, 1):
            promise[path] = max(promise[path], weight * likelihood / position**0.5)
            names_in[path].add(word)
    best_first = sorted(promise, key=lambda path: (-promise[path], path))
    sought = {word for name in edited for word in (name.name, name.owner) if word}
    opened = _open(change, best_first[:_MAX_OPENED], names_in, left_out)
    outlines = read_outlines([OutlineRequest(file.path, text, sought) for file, text in opened])
    sources = []
    for (file, _), outline in zip(opened, outlines, strict=True):
        if outline:
            sources.append(Source(file.path, file.new_lines, outline))
    return Candidates(sources, _counts(mentioning), _counts(defining))


def _search(
    change: Change, family: str, edited: Sequence[Edited], called: Sequence[Called], near: str
) -> tuple[Found, Found]:
    words = set()
    for name in edited:
        if not name.private:
            words.add(name.name)
        # A file that also names the module or the type is a likelier user, which tells most for a common name.
        if not name.private and not is_distinctive(name.name):
            words.update(filter(None, (module_word(name.home), name.owner)))
    # A file that git tracks, with no edit since it was added, has an id.
    untracked = [file.path for file in (*change.files, *change.unnamed) if not change.tree.blob_id(file.path)]
    untracked = [path for path in (untracked if change.repository else change.tree.paths) if family_of(path) == family]
    untracked.sort(key=lambda path: -nearness(path, near))
    search = Search(change.tree, untracked[:_MAX_UNTRACKED], on_disk=is_on_disk(change))
    searches = [partial(search.mentioning, family, words), partial(search.defining, family, {c.name for c in called})]
    mentioning, defining = in_parallel(lambda run: run(), searches, len(searches))
    return mentioning, defining


def _neighbours(change: Change, homes: Collection[str]) -> dict[str, set[str]]:
    """The files in the folder of each home."""
    neighbours = {}
    for home in set(homes):
        folder = posixpath.dirname(home)
        beside = [path for path in change.tree.under(folder) if path.count("/") == home.count("/")]
        neighbours[home] = {path for path in beside if family_of(path) == family_of(home)}
    return neighbours


def _likely_users(name: Edited, found: Found, neighbours: dict[str, set[str]]) -> list[tuple[float, str]]:
    if name.private:
        return [(1, name.home)]
    linked = found.files.get(module_word(name.home), set()) | found.files.get(name.owner, set())
    files = linked | neighbours[name.home] if name.name in found.too_common else found.files.get(name.name, set())
    is_telling = is_distinctive(name.name) or (len(files) <= RARE and name.name not in found.too_common)
    users = []
    for path in files | {name.home}:
        if not can_name(path, name.name, name.home):
            continue
        is_linked = path == name.home or path in linked or share_a_package(path, name.home)
        near = nearness(path, name.home)
        likelihood = (1 if is_linked else 0.8 if is_telling else 0.2) * (1 + near) / 2
        users.append((likelihood * (IN_A_TEST if is_test(path) else 1), path))
    return _best(users, _USERS_PER_NAME)


def _likely_definers(name: Called, found: Found) -> list[tuple[float, str]]:
    files = found.files.get(name.name, set())
    definers = []
    for path in files:
        is_linked = path == name.caller or module_word(path) in name.imported or share_a_package(path, name.caller)
        is_likely = is_linked or is_distinctive(name.name) or len(files) <= RARE
        if is_likely and can_name(name.caller, name.name, path):
            likelihood = (1 if is_linked else 0.5 / len(files) ** 0.5) * (1 + nearness(path, name.caller)) / 2
            definers.append((likelihood * (IN_A_TEST if is_test(path) else 1), path))
    return _best(definers, _DEFINERS_PER_NAME)


def _best(files: list[tuple[float, str]], limit: int) -> list[tuple[float, str]]:
    return sorted(files, key=lambda file: (-file[0], file[1]))[:limit]


def _open(
    change: Change, paths: Sequence[str], names_in: dict[str, set[str]], left_out: Callable[[FileChange], str | None]
) -> list[tuple[FileChange, str]]:
    """Those of the files that a prompt may hold, each with the text to parse, as far as there is time to."""
    opened: list[tuple[FileChange, str]] = []
    room = _MAX_PARSED_CHARACTERS
    generated = marked_generated(change.tree, change.scope.base, paths)
    for path in paths:
        file = None if path in generated else change.look_up(path)
        if not file or not file.new or file.new.size > _MAX_FILE_BYTES or file.secret or left_out(file):
            continue
        text = "\n".join(file.new_lines)
        present = [name for name in names_in[path] if name in text]
        text = pruned(text, [*present, *CONSTRUCTORS], ()) if present else ""
        if 0 < len(text) <= room:
            opened.append((file, text))
            room -= len(text) - text.count("\n")
        if len(opened) == _MAX_FILES or room < _MAX_PARSED_CHARACTERS // 100:
            break
    return opened


def _counts(found: Found) -> dict[str, int]:
    return {name: len(files) for name, files in found.files.items()} | dict.fromkeys(found.too_common, _COUNTLESS)
