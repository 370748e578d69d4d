"""The programming languages that the checks know, by file ending."""

_ENDINGS = {
    "Python": "py pyw",
    "JavaScript": "js jsx mjs cjs ts tsx mts cts vue svelte astro",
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


def language_of(path: str) -> str | None:
    """TypeScript counts as JavaScript: the two import, and copy, from each other."""
    _, dot, ending = path.rpartition(".")
    return _LANGUAGE_OF.get(ending.lower()) if dot else None
