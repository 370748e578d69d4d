"""How likely it is, from 0 to 1, that a name in one file means the definition in another.

There is no type checker to ask, so imports, the word before the dot, and nearness decide.
"""

import posixpath
from typing import NamedTuple

from deepreview.code.grammars import family_of
from deepreview.code.outline import Definition, Mention, Outline
from deepreview.prompts.related.names import Called, Edited, is_distinctive, module_word
from deepreview.prompts.surroundings import signature

# A name in no more files than this is rare enough to be followed into files that do not import it.
RARE = 10

_SELF = {"self", "this", "cls", "super", "Self"}
# In these a name from another file must be imported, and a member is never named without its object.
_EXPLICIT = {"python", "javascript", "rust"}


class Source(NamedTuple):
    path: str
    lines: list[str]
    outline: Outline


def nearness(path: str, other: str) -> float:
    """1 in the same folder, and less for each folder on the way from one to the other."""
    here, there = path.split("/")[:-1], other.split("/")[:-1]
    steps = len(here) + len(there)
    for mine, theirs in zip(here, there, strict=False):
        if mine != theirs:
            break
        steps -= 2
    return 2 / (2 + steps)


def share_a_package(path: str, other: str) -> bool:
    return family_of(path) in ("go", "java") and posixpath.dirname(path) == posixpath.dirname(other)


def can_name(path: str, name: str, home: str, *, private: bool = False) -> bool:
    if family_of(home) == "go" and not name[0].isupper() and not share_a_package(path, home):
        return False
    return path == home or not private


def of_use(edited: Edited, user: Source, mention: Mention, files_with_name: int) -> float:
    if not can_name(user.path, edited.name, edited.home, private=edited.private):
        return 0
    is_telling = is_distinctive(edited.name) or files_with_name <= RARE
    if edited.member:
        return _of_member_use(edited, user, mention, is_telling)
    return _of_plain_use(edited, user, mention, is_telling)


def _of_plain_use(edited: Edited, user: Source, mention: Mention, is_telling: bool) -> float:
    imported, family = user.outline.imported, family_of(user.path)
    far = 0 if edited.added else 0.25 + 0.25 * nearness(user.path, edited.home)
    if mention.key:
        return 0
    if mention.qualifier is not None and mention.role != "import":
        if mention.qualifier == module_word(edited.home):
            return 1
        is_linked = _imports(user.path, imported, edited.home)
        could_be_home = _may_stand_for_module(mention.qualifier, imported, family, is_linked=is_linked)
        return far + 0.4 * is_linked if could_be_home and is_telling else 0
    if user.path == edited.home:
        return 1
    if _has_its_own(user, edited.name):
        return 0
    if _imports(user.path, imported, edited.home):
        return 1 if family != "go" or share_a_package(user.path, edited.home) else 0
    if edited.name in imported:
        return 1.6 * far if is_telling else 0.4 * far
    # Scripts and headers share names without importing the file that defines them.
    return far * {"go": 0, "c": 1.6, "java": 1}.get(family or "", 0.6) if is_telling else 0


def _of_member_use(edited: Edited, user: Source, mention: Mention, is_telling: bool) -> float:
    at_home = user.path == edited.home
    names_owner = is_distinctive(edited.owner) and edited.owner in user.outline.mentioned
    # A C++ header declares the class whose methods are defined elsewhere.
    declares_owner = family_of(user.path) == "c" and bool(edited.owner and user.outline.named(edited.owner))
    knows_owner = names_owner or declares_owner or edited.owner in user.outline.imported
    is_linked = at_home or knows_owner or _imports(user.path, user.outline.imported, edited.home)
    is_definition = any(one.member and mention.line in signature(one) for one in user.outline.named(edited.name))
    if mention.qualifier is None and not (mention.key or is_definition):
        # Only Java and C++ name a member of their own class without an object.
        return 0.8 if family_of(user.path) in ("java", "c") and is_linked and (at_home or is_telling) else 0
    if is_definition:
        return 0.7 if is_linked and (is_telling or knows_owner) else 0
    if mention.qualifier in _SELF and user.outline.named(edited.name) and not (at_home or knows_owner):
        return 0
    fits = _resembles(mention.qualifier, edited.owner, edited.home) or (at_home and mention.qualifier in _SELF)
    if is_linked and (fits or is_distinctive(edited.name)):
        return 1
    if is_linked:
        return 0.7 if is_telling else 0.25
    if edited.added or not (fits or is_telling):
        return 0
    return (0.25 + 0.25 * nearness(user.path, edited.home)) * (1.5 if fits and is_telling else 1)


def of_definition(called: Called, home: Source, definition: Definition, files_defining: int) -> float:
    at_home = home.path == called.caller
    if not can_name(called.caller, called.name, home.path, private=definition.private):
        return 0
    is_linked = at_home or _imports(called.caller, called.imported, home.path) or definition.owner in called.imported
    far = (0.3 + 0.3 * nearness(called.caller, home.path)) / files_defining**0.5
    family = family_of(called.caller)
    if called.qualifier is None:
        if definition.member and family not in ("java", "c"):
            return 0
        if is_linked:
            return float(at_home or family != "go" or share_a_package(called.caller, home.path))
        return 1.5 * far if called.name in called.imported or family == "c" else 0
    if not definition.member:
        if called.qualifier == module_word(home.path):
            return 1
        could_be_home = _may_stand_for_module(called.qualifier, called.imported, family, is_linked=is_linked)
        is_likely = is_distinctive(called.name) or (is_linked and family != "go")
        return far + 0.4 * is_linked if could_be_home and is_likely else 0
    fits = _resembles(called.qualifier, definition.owner, home.path) or called.qualifier in _SELF
    if is_linked and (fits or is_distinctive(called.name)):
        return 1 if fits else 0.8
    if is_linked:
        return 0.3 if files_defining <= 2 else 0
    return far if is_distinctive(called.name) or (fits and files_defining <= RARE) else 0


def _may_stand_for_module(qualifier: str, imported: frozenset[str], family: str | None, *, is_linked: bool) -> bool:
    """A qualifier that is not the module's name may be its alias, a namespace, or a package that exports it again."""
    if family == "go":
        return is_linked and qualifier in imported
    return qualifier in imported or family in ("c", "rust")


def _imports(path: str, imported: frozenset[str], other: str) -> bool:
    return module_word(other) in imported or share_a_package(path, other)


def _has_its_own(user: Source, name: str) -> bool:
    """In C and Go a second definition is the prototype, or the twin for another platform, and must match."""
    own = [definition for definition in user.outline.named(name) if not definition.member]
    return any(definition.private or family_of(user.path) in _EXPLICIT for definition in own)


def _resembles(qualifier: str | None, owner: str, home: str) -> bool:
    """Whether `store` or `self._user_store` may be a `UserStore`."""
    word = (qualifier or "").replace("_", "").lower()
    names = [name.replace("_", "").lower() for name in (owner, module_word(home)) if len(name) > 2]
    return len(word) > 2 and any(name.endswith(word) or word.endswith(name) for name in names)
