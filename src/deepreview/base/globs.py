"""Globs, as policy files write them."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

_MAX_PATTERN_LENGTH = 1000
# Matching backtracks once for each wildcard in a name, so their number bounds its time.
_MAX_WILDCARDS = 6


class GlobError(ValueError):
    pass


class Globs:
    """Matches paths from the project root against patterns that are relative to `folder`."""

    def __init__(self, include: Sequence[str], exclude: Sequence[str] = (), folder: str = "") -> None:
        self._include = _compile(tuple(include))
        self._exclude = _compile(tuple(exclude))
        self._prefix = f"{folder}/" if folder else ""

    def matches(self, path: str) -> bool:
        relative = path[len(self._prefix) :]
        return path.startswith(self._prefix) and bool(self._include(relative)) and not self._exclude(relative)

    def filter(self, paths: Iterable[str]) -> list[str]:
        prefix, start, include, exclude = self._prefix, len(self._prefix), self._include, self._exclude
        return [p for p in paths if p.startswith(prefix) and include(p[start:]) and not exclude(p[start:])]


def check_glob(pattern: str) -> None:
    """Raise GlobError, with the cause, for a pattern that cannot be used. Nothing is compiled."""
    if not pattern.strip():
        raise GlobError("A glob cannot be empty.")
    if len(pattern) > _MAX_PATTERN_LENGTH:
        raise GlobError(f"A glob may have {_MAX_PATTERN_LENGTH} characters at most.")
    for plain in _expand(pattern):
        runs = [len(re.findall(r"\*+", name)) for name in plain.split("/")]
        if max(runs) > _MAX_WILDCARDS or plain.count("**") > _MAX_WILDCARDS:
            raise GlobError(f"The glob '{pattern}' has more than {_MAX_WILDCARDS} wildcards in one name, or of `**`.")


def _expand(pattern: str) -> list[str]:
    if "{" not in pattern:
        return [pattern]
    import bracex

    try:
        return bracex.expand(pattern, keep_escapes=True, limit=256) or [pattern]
    except (bracex.ExpansionLimitException, RecursionError):
        raise GlobError(f"The braces of the glob '{pattern}' give more than 256 patterns.") from None


@cache
def _compile(patterns: tuple[str, ...]) -> Callable[[str], object]:
    if not patterns:
        return lambda _: None
    from wcmatch import glob

    for pattern in patterns:
        check_glob(pattern)
    spellings = [form for pattern in patterns for plain in _expand(pattern) for form in _spellings(plain)]
    expressions, _ = glob.translate(spellings, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX, limit=0)
    return re.compile("|".join(f"(?:{expression})" for expression in expressions) or "(?!)").match


def _spellings(pattern: str) -> list[str]:
    """What one of our patterns means, in plain globstar patterns."""
    pattern = re.sub(r"^(\.?/)+", "", re.sub(r"\*{3,}", "**", pattern))
    if pattern.endswith("/"):
        pattern += "**"
    forms = [pattern]
    if "[" in pattern:
        forms.append(re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", pattern))
    return [crossing for form in forms for crossing in _across_folders(form)]


def _across_folders(pattern: str) -> list[str]:
    """`**` within a name crosses folders too: `a**.py` is `a*.py` or `a*/**/*.py`."""
    inside = re.search(r"(?<=[^/])\*\*|\*\*(?=[^/])", pattern)
    if not inside:
        return [pattern]
    before, after = pattern[: inside.start()], pattern[inside.end() :]
    return _across_folders(f"{before}*{after}") + _across_folders(f"{before}*/**/*{after}")
