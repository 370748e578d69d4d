"""The code that a finding cites, with a few lines around it."""

from collections import Counter
from collections.abc import Sequence

from deepreview.findings.ground import QuoteLocator
from deepreview.model.answers import Claim
from deepreview.model.results import CitedCode, Excerpt
from deepreview.text.encoding import digest
from deepreview.text.strings import squeeze

EXCERPT_WIDTH = 400
CONTEXT_LINES = 2
_MAX_MARKED_LINES = 12


def code_digest(lines: Sequence[str]) -> str:
    return digest(squeeze("".join(lines)))[:12]


class Excerpts:
    def __init__(self, locator: QuoteLocator) -> None:
        self._locator = locator
        self._copies: dict[tuple[str, bool], Counter[str]] = {}

    def of(self, claim: Claim) -> Excerpt | None:
        file = self._locator.file(claim.path)
        if file is None or not claim.line:
            return None
        lines = file.old_lines if claim.removed else file.new_lines
        if claim.line > len(lines):
            return None
        if (file.path, claim.removed) not in self._copies:
            self._copies[file.path, claim.removed] = Counter(map(str.strip, lines))
        cited = lines[claim.line - 1 : claim.end_line or claim.line]
        copies = self._copies[file.path, claim.removed][cited[0].strip()]
        first = max(claim.line - CONTEXT_LINES, 1)
        last = claim.line + min(len(cited), _MAX_MARKED_LINES) - 1
        shown = tuple(line[:EXCERPT_WIDTH] for line in lines[first - 1 : last + CONTEXT_LINES])
        pinned = CitedCode(len(cited), code_digest(cited), copies)
        return Excerpt(first, shown, (claim.line, last), claim.removed, pinned)
