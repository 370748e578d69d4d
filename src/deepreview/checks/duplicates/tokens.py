"""A source file as two strings with one character for each token, so that comparing runs at the speed of `str`.

In the `shape` all names are alike and so are all literals. In the `words` each has a character of its own.
Syntax trees would take several times as long, and know fewer languages.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cache
from itertools import accumulate, compress
from zlib import crc32

from deepreview.checks.lexicon import keywords_of, lexicon_of

MIN_TOKENS = 50

NAME, LITERAL = "N", "L"
# What makes code do something, as against listing something. Each keyword has a shape of its own.
_LOGIC = (
    "if else elif elsif unless for foreach while until do loop switch case when match try catch except finally rescue "
    "return yield throw raise break continue goto await defer go with assert lambda def function func fn fun "
    "and or not in is del => && ||"
)
_OTHER_SYNTAX = (
    "class struct enum interface trait impl new const let var val public private protected static async export "
    "as end then == != <= >= === !== += -= *= /= := -> :: ** ++ -- ?. ?? ..."
)
_SHAPES = {word: chr(0x80 + index) for index, word in enumerate(f"{_LOGIC} {_OTHER_SYNTAX}".split())}


def _shapes(words: str) -> str:
    return "".join(_SHAPES[word] for word in words.split())


LOGIC, CLASS = _shapes(_LOGIC), _shapes("class")
_CONSTANTS = {"true", "false", "True", "False"}
_OPERATORS = r"[=!]==?|[<>+\-*/:]=|[=\-]>|&&|\|\||::|\*\*|\+\+|--|\?[.?]|\.\.\."
_WORDS = "".join(shape for word, shape in _SHAPES.items() if word.isalpha() and word not in ("and", "or", "end"))
# Not a line that continues another, an item of a list, or a key with its value. Markup and methods may be items.
_STATEMENT = re.compile(
    rf"(?<![,(\[=+*|&%\-])(?!N[:,](?![N.\[\],|]+=))[N@#({_WORDS}]|<N|N:?[{_WORDS}]*\([N,]*\){_SHAPES['=>']}?\{{"
).match
_DEFINERS = _shapes("def function func fn fun class public private protected")
_DEFINITION = re.compile(
    rf"@|[^=(:]{{0,2}}(?:[{_DEFINERS}]|N={_shapes('async')}?\([^()]*\)(?::N)?{_shapes('=>')})"
).match
_MAX_REMEMBERED = 200_000


class Tokens:
    def __init__(self, path: str, text: str, language: str) -> None:
        self.path = path
        # With a line feed in front, the first line is like any other and a row's index is its line number.
        text, lexer = "\n" + text, _lexer(language)
        tokens = lexer.split(text)
        rows = "".join(map(lexer.shapes.__getitem__, tokens)).split("\n")
        self.shape = "".join(rows)
        self.words = "".join(map(lexer.words.__getitem__, tokens))
        self.row_starts = array("I", accumulate(map(len, rows), initial=0))
        # Of each line that starts a statement: its first token, and how far it is indented.
        self.statements, self.indents = array("I"), bytearray()
        for start, line in compress(zip(self.row_starts, text.split("\n"), strict=False), rows):
            if _STATEMENT(self.shape, start):
                self.statements.append(start)
                self.indents.append(min(len(line) - len(line.lstrip()), 255))
        shape = self.shape.encode("latin-1")
        starts = self.statements[: bisect_right(self.statements, len(shape) - MIN_TOKENS)]
        # For each statement, a hash of the shape of the shortest block that could begin there.
        self.windows = array("I", [crc32(shape[start : start + MIN_TOKENS]) for start in starts])

    def line(self, position: int) -> int:
        return bisect_right(self.row_starts, position) - 1

    def row_start(self, position: int) -> int:
        return self.row_starts[self.line(position)]

    def starts_definition(self, position: int) -> bool:
        return bool(_DEFINITION(self.shape, position))

    def defines(self, start: int, end: int) -> bool:
        """Whether the tokens run from the head of a definition to the end of one, give or take closing brackets."""
        first, following = bisect_left(self.statements, start), bisect_left(self.statements, end)
        if following == len(self.statements):
            return self.starts_definition(start) and len(self.shape) - end <= 3
        ended = self.indents[following] <= self.indents[first] and self.statements[following] - end <= 3
        return ended and self.starts_definition(start)

    def scope_end(self, statement: int) -> int:
        """Where the statements beside this one end, and one that is less indented starts."""
        indent = self.indents[statement]
        outer = _less_than(indent)(self.indents, statement) if indent else None
        return self.statements[outer.start()] if outer else len(self.shape)


@cache
def _less_than(indent: int) -> Callable[[bytearray, int], re.Match[bytes] | None]:
    return re.compile(rb"[\x00-\x%02x]" % (indent - 1)).search


class _Table(dict[str, str]):
    def __init__(self, translate: Callable[[str], str]) -> None:
        self._translate = translate

    def __missing__(self, token: str) -> str:
        if len(self) > _MAX_REMEMBERED:
            self.clear()
        translated = self._translate(token)
        if len(token) < 60:
            self[token] = translated
        return translated


class _Lexer:
    def __init__(self, language: str) -> None:
        comment, string, preamble = lexicon_of(language)
        self._keywords = keywords_of(language)
        self._is_comment = re.compile(comment).match
        self._is_string = re.compile(string).match
        # The commonest tokens come first. A member keeps its dot, as renaming a variable leaves members alone.
        self.split = re.compile(
            rf"[ \t\r]*+([(),\]}}]|[A-Za-z_]\w*+(?![\"'#])|{comment}|\n\s*+(?:{preamble})?|{string}"
            rf"|\.?\d[\w.]*+|\.?[\w$]++|{_OPERATORS}|\S|\s)"
        ).findall
        self.shapes = _Table(self._shape)
        self.words = _Table(self._word)

    def _shape(self, token: str) -> str:
        """With a line feed for each in the token."""
        if token.isidentifier():
            return _SHAPES[token] if token in self._keywords else LITERAL if token in _CONSTANTS else NAME
        if token[0].isspace() or self._is_comment(token) or token == "\\":
            return "\n" * token.count("\n")
        if self._is_string(token) or token.lstrip(".")[:1].isdigit() or (token[0] == "/" and len(token) > 2):
            return LITERAL + "\n" * token.count("\n")
        if token in _SHAPES:
            return _SHAPES[token]
        if token[0] == "." and len(token) > 1:
            return "." + NAME
        return token if len(token) == 1 and token.isascii() and token != "$" else NAME

    def _word(self, token: str) -> str:
        shape = self.shapes[token].rstrip("\n")
        if not shape.endswith((NAME, LITERAL)):
            return shape
        first = FIRST_LITERAL if shape == LITERAL else FIRST_NAME
        return shape[:-1] + chr(ord(first) + crc32(token.encode(errors="replace")) % 0x80000)


# Each is followed by 2 ** 19 code points, onto which the tokens of its kind are hashed.
FIRST_NAME, FIRST_LITERAL = "\U00010000", "\U00090000"

_lexer = cache(_Lexer)
