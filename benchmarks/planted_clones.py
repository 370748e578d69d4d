"""Copies real functions of a Python tree into other files of it: verbatim, renamed, or with changed literals.

It uses Python's own parser and tokenizer, and nothing of the detector that it is there to test.
"""

import ast
import builtins
import io
import keyword
import random
import textwrap
import tokenize
import warnings
from typing import NamedTuple

KINDS = ("verbatim", "renamed", "literals")
MIN_TOKENS = 50


class Clone(NamedTuple):
    kind: str
    path: str
    code_lines: set[int]


def parse(text):
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


def tokens_of(source):
    kinds = (tokenize.NAME, tokenize.OP, tokenize.NUMBER, tokenize.STRING)
    return [token for token in tokenize.generate_tokens(io.StringIO(source).readline) if token.type in kinds]


def uncounted_tokens(function):
    """The tokens of its docstring and its imports, which are no part of a duplicate."""
    imports = [node for node in ast.walk(function) if isinstance(node, ast.Import | ast.ImportFrom)]
    return sum(len(tokens_of(ast.unparse(node))) for node in imports) + bool(ast.get_docstring(function))


def rewritten(source, kind):
    """`renamed` gives a new name to all but keywords, built-ins and attributes. `literals` changes every one."""
    lines, tokens = source.split("\n"), tokens_of(source)
    for before, token in reversed(list(zip([tokens[0], *tokens], tokens, strict=False))):
        (row, start), (end_row, end), word = token.start, token.end, token.string
        fixed = keyword.iskeyword(word) or hasattr(builtins, word) or before.string == "."
        if kind == "renamed" and token.type == tokenize.NAME and not fixed:
            word = f"other_{word[::-1]}"
        elif kind == "literals" and token.type == tokenize.NUMBER:
            word = str(len(word) + ord(word[-1]))
        elif kind == "literals" and token.type == tokenize.STRING:
            word = f'"text {len(word)}"'
        if row == end_row:
            lines[row - 1] = lines[row - 1][:start] + word + lines[row - 1][end:]
    return "\n".join(lines)


def functions_of(text):
    lines = text.split("\n")
    for node in ast.walk(parse(text)):
        if isinstance(node, ast.FunctionDef):
            source = textwrap.dedent("\n".join(lines[node.lineno - 1 : node.end_lineno])) + "\n"
            if source.startswith("def") and len(tokens_of(source)) - uncounted_tokens(node) >= MIN_TOKENS:
                yield source


def plant(root, paths, each, seed):
    """Append `each` clones of every kind, each of a function from a random file, to another random file."""
    chance = random.Random(seed)
    paths = [path for path in paths if 0 < (root / path).stat().st_size < 500_000]
    chance.shuffle(paths)
    originals, clones = [(root / path).read_text() for path in paths], []
    for kind in KINDS * each:
        candidates = []
        while not candidates:
            candidates = [found for found in functions_of(chance.choice(originals)) if _differs(found, kind)]
        source, path = chance.choice(candidates), paths.pop()
        text = (root / path).read_text().rstrip("\n") + "\n\n\n"
        (root / path).write_text(text + rewritten(source, kind))
        clones.append(Clone(kind, path, {text.count("\n") + token.start[0] for token in tokens_of(source)}))
    return clones


def _differs(source, kind):
    return kind == "verbatim" or rewritten(source, kind) != source
