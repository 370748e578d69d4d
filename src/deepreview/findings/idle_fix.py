"""A finding whose fix is the code that is already there has shown no defect."""

import re
import textwrap

from deepreview.findings.ground import QuoteLocator
from deepreview.model.answers import Claim

REMARK = "Lowered to a note: the suggested fix is the code that is already there."


def fix_changes_nothing(claim: Claim, locator: QuoteLocator) -> bool:
    file = locator.file(claim.path)
    if not (file and claim.grounded and claim.quote and claim.line) or claim.removed:
        return False
    source = _code_in("\n".join(file.new_lines[claim.line - 1 : claim.end_line]))
    proposed = claim.fix if claim.replacement is None else claim.replacement
    return bool(proposed.strip()) and _is_same_code(_code_in(proposed), _code_in(claim.quote), source)


def _is_same_code(fix: str, quote: str, source: str) -> bool:
    """Compared with its white space, since a fix may be nothing but indentation."""
    if fix == source or (fix == quote and fix in source):
        return True
    return not quote[:1].isspace() and fix == textwrap.dedent(source)


def _code_in(text: str) -> str:
    if wrapped := re.fullmatch(r"```[\w+-]*\n(.*)```|`([^`]*)`", text.strip(), re.DOTALL):
        text = wrapped[1] or wrapped[2] or ""
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")
