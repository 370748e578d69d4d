"""Globs, as policy files write them.

They are translated here and not by a library: two of their rules are our own, and importing one took a tenth of `plan`.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

_MAX_LENGTH = 1000
_MAX_ALTERNATIVES = 256
# Matching backtracks at each wildcard, so their number bounds its time.
_MAX_WILDCARDS = 5

_INNERMOST_BRACES = r"(?<!\\)\{([^{}]*,[^{}]*)\}"
_PIECE = re.compile(r"(?<![^/])\*\*+/(?:\*+(?![*/]))?|\*+|\?|\[[!^]?+\]?+[^\]/]*\]|\\?.", re.DOTALL)


class GlobError(ValueError):
    pass


class Globs:
    """Matches paths from the project root against patterns that are relative to `folder`."""

    def __init__(self, include: Sequence[str], exclude: Sequence[str] = (), folder: str = "") -> None:
        self._match = _compile(tuple(include), tuple(exclude))
        self._prefix = f"{folder}/" if folder else ""

    def matches(self, path: str) -> bool:
        return path.startswith(self._prefix) and bool(self._match(path[len(self._prefix) :]))

    def filter(self, paths: Iterable[str]) -> list[str]:
        return list(filter(self.matches if self._prefix else self._match, paths))


def check_glob(pattern: str) -> None:
    """Raise GlobError, with the cause, for a pattern that cannot be used."""
    _expression(pattern)


@cache
def _compile(include: tuple[str, ...], exclude: tuple[str, ...]) -> Callable[[str], object]:
    wanted, unwanted = ("|".join(map(_expression, patterns)) or "(?!)" for patterns in (include, exclude))
    return re.compile(rf"(?!(?:{unwanted})\Z)(?:{wanted})\Z", re.DOTALL).match


@cache
def _expression(pattern: str) -> str:
    if not pattern.strip():
        raise GlobError("A glob cannot be empty.")
    if len(pattern) > _MAX_LENGTH:
        raise GlobError(f"A glob may have {_MAX_LENGTH} characters at most.")
    return "|".join(map(_translate, _without_braces(pattern)))


def _without_braces(pattern: str) -> list[str]:
    plain, pending = [], {pattern}
    while pending:
        one = pending.pop()
        if braces := "{" in one and re.search(_INNERMOST_BRACES, one):
            pending.update(
                one[: braces.start()] + choice.strip() + one[braces.end() :] for choice in braces[1].split(",")
            )
        else:
            plain.append(one)
        if len(plain) + len(pending) > _MAX_ALTERNATIVES:
            raise GlobError(f"The braces of the glob '{pattern}' give more than {_MAX_ALTERNATIVES} patterns.")
    return sorted(set(plain))


def _translate(pattern: str) -> str:
    """A leading `./` or `/` is dropped, and a trailing `/` means all that the folder holds."""
    plain = re.sub(r"^(\.?/)+", "", pattern) + "**" * pattern.endswith("/")
    if plain.count("**") > _MAX_WILDCARDS or any(len(re.findall(r"\*+", n)) > _MAX_WILDCARDS for n in plain.split("/")):
        raise GlobError(f"The glob '{pattern}' has more than {_MAX_WILDCARDS} wildcards in one name, or of `**`.")
    return "".join(map(_piece, _PIECE.findall(plain)))


def _piece(piece: str) -> str:
    if piece.startswith("**"):
        # Whole folders, or none. Within a name, or as `**/*`, it is any text at all.
        return "(?:.*/)?" if piece.endswith("/") else ".*"
    if piece in ("*", "?"):
        return "[^/]*" if piece == "*" else "[^/]"
    if piece.startswith("[") and len(piece) > 2:
        # Brackets are also just brackets, as in `app/[id].tsx`. A glob cannot tell which is meant, so it takes both.
        return f"(?:{_character_class(piece[1:-1])}|{re.escape(piece)})"
    return re.escape(piece[-1])


def _character_class(inside: str) -> str:
    negated = inside[0] in "!^"
    ranges = [(low, high or low) for low, high in re.findall(r"(?s)(.)(?:-(.))?", inside[negated:])]
    members = "".join(f"{re.escape(low)}-{re.escape(high)}" for low, high in ranges if low <= high)
    return f"[^/{members}]" if negated else f"(?!/)[{members}]" if members else "(?!)"
