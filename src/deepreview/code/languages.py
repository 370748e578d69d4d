"""The programming languages that the checks know, by file ending."""

import re
from functools import cache

_ENDINGS = {
    "Python": "py pyw",
    "JavaScript": "js jsx mjs cjs ts tsx mts cts vue svelte",
    "Go": "go",
    "Rust": "rs",
    "Java": "java",
    "Kotlin": "kt kts",
    "Scala": "scala",
    "Groovy": "groovy",
    "C or C++": "c h cc cpp cxx hh hpp hxx",
    "Objective-C": "m mm",
    "C#": "cs",
    "Swift": "swift",
    "Dart": "dart",
    "Zig": "zig",
    "Solidity": "sol",
    "PHP": "php",
    "Ruby": "rb",
    "Perl": "pl pm",
    "Elixir": "ex exs",
    "Erlang": "erl",
    "Julia": "jl",
    "R": "r",
    "Nim": "nim",
    "Lua": "lua",
    "Haskell": "hs",
    "Elm": "elm",
    "OCaml": "ml",
    "F#": "fs",
    "Clojure": "clj cljs",
    "Shell": "sh bash zsh",
}
_LANGUAGE_OF = {ending: language for language, endings in _ENDINGS.items() for ending in endings.split()}

TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "e2e", "testdata", "fixtures"})

_GENERATED_MARK = (
    rb"(?im)^\W*(?:@generated\b|.{0,80}generated\b.{0,120}do not (?:edit|modify)"
    rb"|(?:this (?:file|code) (?:is|was|has been) )?auto(?:matically |-)?generated\b|generated (?:by|from) )"
)


def language_of(path: str) -> str | None:
    """TypeScript counts as JavaScript: the two import, and copy, from each other."""
    _, dot, ending = path.rpartition(".")
    return _LANGUAGE_OF.get(ending.lower()) if dot else None


@cache
def is_test(path: str) -> bool:
    *folders, name = path.split("/")
    return not TEST_FOLDERS.isdisjoint(folders) or bool(re.search(r"^test_|[._](test|spec)\.|Tests?\.", name))


def says_generated(content: bytes) -> bool:
    head = content[:600]
    return b"generated" in head.lower() and bool(re.search(_GENERATED_MARK, head))
