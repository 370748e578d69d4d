"""A source file as two strings with one character for each token, so that comparing runs at the speed of `str`.

In the `shape` all names are alike and so are all literals. In the `words` each has a character of its own.
Syntax trees would take several times as long, and know fewer languages.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cache
from itertools import accumulate, compress, repeat
from zlib import crc32

from deepreview.code.lexicon import keywords_of, lexicon_of

MIN_TOKENS = 50

NAME, LITERAL = "N", "L"
# Each starts a range of code points, onto which the tokens of its kind are hashed.
FIRST_NAME, FIRST_LITERAL, _HASHED_WORDS = "\U00010000", "\U00090000", 0x80000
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
        coded = "".join(map(lexer.__getitem__, lexer.split(text)))
        rows = coded[::2].split("\n")
        self.shape, self.words = "".join(rows), coded[1::2].replace("\n", "")
        self.row_starts = array("I", accumulate(map(len, rows), initial=0))
        # Of each line that starts a statement: its first token, and how far it is indented.
        starts, lines = list(compress(self.row_starts, rows)), compress(text.split("\n"), rows)
        chosen = list(map(_STATEMENT, repeat(self.shape), starts))
        self.statements = array("I", compress(starts, chosen))
        self.indents = bytes([len(line[:255]) - len(line[:255].lstrip()) for line in compress(lines, chosen)])
        shape = self.shape.encode("latin-1")
        starts = self.statements[: bisect_right(self.statements, len(shape) - MIN_TOKENS)].tolist()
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
def _less_than(indent: int) -> Callable[[bytes, int], re.Match[bytes] | None]:
    return re.compile(rb"[\x00-\x%02x]" % (indent - 1)).search


class _Lexer(dict[str, str]):
    """Splits text, and maps each token to its shape and its word in turn. A line feed stands for itself in both."""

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

    def __missing__(self, token: str) -> str:
        shape = self._shape(token)
        if shape.endswith((NAME, LITERAL)):
            first = FIRST_LITERAL if shape == LITERAL else FIRST_NAME
            word = chr(ord(first) + crc32(token.encode(errors="replace")) % _HASHED_WORDS)
            coded = shape[:-1] * 2 + shape[-1] + word
        else:
            coded = shape * 2
        coded += "\n\n" * token.count("\n")
        if len(self) > _MAX_REMEMBERED:
            self.clear()
        if len(token) < 60:
            self[token] = coded
        return coded

    def _shape(self, token: str) -> str:
        if token.isidentifier():
            return _SHAPES[token] if token in self._keywords else LITERAL if token in _CONSTANTS else NAME
        if token[0].isspace() or self._is_comment(token) or token == "\\":
            return ""
        if self._is_string(token) or token.lstrip(".")[:1].isdigit() or (token[0] == "/" and len(token) > 2):
            return LITERAL
        if token in _SHAPES:
            return _SHAPES[token]
        if token[0] == "." and len(token) > 1:
            return "." + NAME
        return token if len(token) == 1 and token.isascii() and token != "$" else NAME


_lexer = cache(_Lexer)
