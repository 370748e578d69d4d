"""Finds a script's imports from its tokens, for valid code that is newer than the parser's grammar."""

import re
from typing import NamedTuple

from deepreview.code.lexicon import lexicon_of

_SOURCE = r"""(?:"[^"\n]*+"|'[^'\n]*+'|`[^`$\n]*+`)"""
_GAP = r"(?:\s|//.*+|/\*(?s:.*?)\*/)*+"
_CLAUSE = rf"(?:{_GAP}(?:(?!(?:import|export)\b)[\w$]++|[*,]|\{{[^{{}}]*+\}})){{1,8}}?"
_STATEMENT = (
    rf"import{_GAP}(?:{_CLAUSE}{_GAP}from{_GAP})?{_SOURCE}"
    rf"|export{_GAP}(?:type{_GAP})?(?:\*(?:\s*as\s+[\w$]++)?|\{{[^{{}}]*+\}}){_GAP}from{_GAP}{_SOURCE}"
)
_CALL = rf"(?:import|require)\s*\({_GAP}{_SOURCE}(?=\s*[,)])"
# An `import` that starts a line and is none of the above, nor TypeScript's `import A = B`.
_BROKEN = r"(?m:^)import\b(?!\s*[(.]|\s+(?:type\s+)?[\w$]+\s*=)"
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Scanned(NamedTuple):
    """`code` is only the imports, each on its line. They are all of them if `whole`."""

    code: str
    whole: bool


def scan_imports(text: str) -> Scanned:
    """The scan is trusted where every bracket is closed in order, which a misread string or comment upsets."""
    comment, string, _ = lexicon_of("JavaScript")
    token = (
        rf"{comment}|{string}|(?P<statement>{_STATEMENT})|(?P<call>{_CALL})|(?P<broken>{_BROKEN})"
        # A word takes an apostrophe within it along, for the text between JSX tags.
        r"|\.?[\w$]++(?:'(?:s|t|d|m|re|ve|ll)\b)?|(?P<bracket>[()\[\]{}])"
    )
    kept, awaited = [], list[str]()
    end, whole = 0, True
    for found in re.finditer(token, text):
        if found["statement"] or found["call"]:
            kept += ["\n" * text.count("\n", end, found.start()), _standing_alone(found, nested="}" in awaited)]
            end = found.end()
        if found["call"]:
            awaited.append(")")
        elif found["broken"]:
            whole = False
        elif found["bracket"] in _CLOSERS:
            awaited.append(_CLOSERS[found["bracket"]])
        elif found["bracket"] and (not awaited or awaited.pop() != found["bracket"]):
            whole = False
    return Scanned("".join(kept), whole and not awaited)


def _standing_alone(found: re.Match[str], *, nested: bool) -> str:
    if found["statement"]:
        return f"{found[0]};"
    # Within braces, a call is most likely in a function.
    return f"() => {found[0]});" if nested else f"{found[0]});"
