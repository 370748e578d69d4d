"""How each family of languages writes its comments, strings, import lists and keywords.

Every repeat here is possessive or runs to the end of its line or file, so that no input makes it backtrack.
"""

from typing import NamedTuple


class Lexicon(NamedTuple):
    """Regular expressions with no groups. A `preamble` starts a line, and is passed over like a comment."""

    comment: str
    string: str
    preamble: str = "(?!)"


def _quoted(mark: str) -> str:
    return rf"{mark}(?:[^{mark}\\\n]++|\\(?s:.))*+{mark}?"


def _long(mark: str) -> str:
    return rf"{mark}{{3}}(?:[^{mark}\\]++|\\(?s:.)|{mark}(?!{mark}{mark}))*+(?:{mark}{{3}})?"


_DOUBLE, _SINGLE, _LONG_DOUBLE, _LONG_SINGLE = _quoted('"'), _quoted("'"), _long('"'), _long("'")
_CHARACTER = r"'(?:[^'\\\n]|\\.[^'\n]{0,8})'"
_SLASHES = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
_ANY_QUOTES = f"{_LONG_DOUBLE}|{_DOUBLE}|{_SINGLE}"
_BRACES = r"\{[^{}]{0,20000}+\}"
_TEMPLATE = r"`(?:[^`\\$]++|\\(?s:.)|\$\{(?:[^{}`]++|`[^`]*+`|\{[^{}]*+\})*+\}|\$)*+`?"
_REGEX = r"(?:(?<=[(,=:!])|(?<=[(,=:&|?n] ))/(?![*/> ])(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,200}+\]){1,400}+/[a-z]*"

_C_LIKE = Lexicon(
    _SLASHES,
    _ANY_QUOTES,
    r"(?:import|package|using(?! *\(| var)|use|#[ \t]*(?:include|import)|require_once|export(?= ['\"]))\b.*",
)
_HASHED = Lexicon("#.*", _ANY_QUOTES, r"(?:require|require_relative|import|alias|use|using|source)[ \t].*")
_DASHED = Lexicon(r"--\[\[(?s:.*?)(?:\]\]|\Z)|\{-(?s:.*?)(?:-\}|\Z)|--.*", f"{_DOUBLE}|{_CHARACTER}", r"import .*")
_ML = Lexicon(r"//.*|\(\*(?!\))(?s:.*?)(?:\*\)|\Z)", f"{_DOUBLE}|{_CHARACTER}", r"open .*")
_LEXICONS = {
    "Python": Lexicon(
        rf"#.*|\\(?=\r?\n)|(?<=:)\n[ \t]*+(?:{_DOUBLE}|{_SINGLE})(?=\n)",
        rf"[rRbBfFuUtT]{{0,2}}+(?:{_LONG_DOUBLE}|{_LONG_SINGLE}|{_DOUBLE}|{_SINGLE})",
        rf"(?:from [\w.]++ ++)?import\b *+(?:\([^()]*+\)|(?:.*\\\r?\n)*+.*)|[rRuU]?(?:{_LONG_DOUBLE}|{_LONG_SINGLE})",
    ),
    "JavaScript": Lexicon(
        _SLASHES,
        f"{_DOUBLE}|{_SINGLE}|{_TEMPLATE}|{_REGEX}",
        rf"import\b(?![(.])[^{{\n]*+(?:{_BRACES}.*)?|export (?:type )?(?:\*|{_BRACES}).*"
        rf"|(?:const|let|var) (?:\w++|{_BRACES}) = require\(.*",
    ),
    "Go": Lexicon(_SLASHES, f"{_DOUBLE}|{_CHARACTER}|`[^`]*+`?", r"import \([^()]*+\)|(?:import|package) .*"),
    "Rust": Lexicon(
        _SLASHES,
        rf'b?r##"(?s:.*?)(?:"##|\Z)|b?r#"(?s:.*?)(?:"#|\Z)|b?r"[^"]*+"?|b?"(?:[^"\\]++|\\(?s:.))*+"?|b?{_CHARACTER}',
        r"(?:pub(?:\(\w+\))? )?(?:use [^;]{0,20000}+;|mod \w+;)",
    ),
    "Lua": _DASHED._replace(string=_ANY_QUOTES),
    "Erlang": Lexicon("%.*", _ANY_QUOTES),
    "Clojure": Lexicon(";.*", _DOUBLE),
    "PHP": _C_LIKE._replace(comment=rf"{_SLASHES}|#(?!\[).*"),
    **dict.fromkeys(("Haskell", "Elm"), _DASHED),
    **dict.fromkeys(("OCaml", "F#"), _ML),
    **dict.fromkeys(("Ruby", "Perl", "Elixir", "Julia", "R", "Nim", "Shell"), _HASHED),
}


_COMMON_KEYWORDS = "if else for while return break continue"
_C_KEYWORDS = "do switch case try catch finally throw class enum new const static public private protected"
_KEYWORDS = {
    "Python": "elif try except finally yield raise await with assert lambda def and or not in is del class async as",
    "JavaScript": f"{_C_KEYWORDS} yield await function in interface let var async export as",
    "Go": "switch case goto defer go func struct interface const var",
    "Rust": "loop match await fn in struct enum trait impl const let static async as",
    "Java": f"{_C_KEYWORDS} assert interface",
    **dict.fromkeys(("C or C++", "Objective-C"), f"{_C_KEYWORDS} goto struct"),
    **dict.fromkeys(("Ruby", "Elixir"), "elsif unless until do case when rescue yield raise def and or not class end"),
    **dict.fromkeys(("Lua", "Julia", "Shell"), "elif until do case function and or not in end then"),
}
_OTHER_KEYWORDS = f"{_C_KEYWORDS} foreach when await def function func fn fun in is struct interface let var val"


def keywords_of(language: str) -> set[str]:
    """The keywords that shape code. Elsewhere the same word is a name like any other."""
    return {*_COMMON_KEYWORDS.split(), *_KEYWORDS.get(language, _OTHER_KEYWORDS).split()}


def lexicon_of(language: str) -> Lexicon:
    return _LEXICONS.get(language, _C_LIKE)
