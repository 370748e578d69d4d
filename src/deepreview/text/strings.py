"""Keeps text from a project or a model as text, wherever it is put."""

import re

# Terminal controls, and the marks that reorder or break a line without showing.
_UNPRINTABLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
# These work anywhere in a line: GitHub's "##[error]", Azure's "##vso[task…]" and GitLab's "section_start:1:name".
# GitHub's "::error::" works only at the start of one.
LOG_COMMAND_START = r"##(?=[A-Za-z]*\[)|section_(?=(?:start|end):)"


def decode(data: bytes) -> str:
    return data.decode(errors="replace").removeprefix("\ufeff")


def printable(text: str) -> str:
    """Text that is safe for a terminal or a report. Line feeds and tabs stay."""
    return re.sub(_UNPRINTABLE, "\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, limit: int | None = None) -> str:
    line = printable(" ".join(text.split()))
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def squeeze(text: str) -> str:
    return "".join(text.split())


def without_log_commands(text: str) -> str:
    """A zero-width space breaks each command that a CI runner would obey in its log."""
    return re.sub(rf"(?m)^[^\S\n]*:(?=:)|{LOG_COMMAND_START}", "\\g<0>\u200b", text)


def fenced(text: str, language: str = "") -> str:
    """A Markdown code block that its own content cannot close."""
    longest = max(map(len, re.findall("`{3,}", text))) if "`" in text and "```" in text else 2
    fence = "`" * (longest + 1)
    return f"{fence}{language}\n{text.removesuffix(chr(10))}\n{fence}"


def code_span(text: str) -> str:
    """A name as inline Markdown code, on one line, which its own content cannot close."""
    if not text.isprintable():
        text = repr(text)[1:-1]
    if "`" not in text:
        return f"`{text}`"
    ticks = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{ticks} {text} {ticks}"


def path_and_line(path: str | None, line: int | None) -> str:
    return ":".join(str(part) for part in (path, line) if part)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
