"""A finding's `replacement`, which stands in place of its quote, as whole lines of the file."""

from deepreview.model.results import Finding
from deepreview.text.encoding import digest
from deepreview.text.strings import printable, squeeze


def cited_lines(finding: Finding) -> list[str] | None:
    """The lines `excerpt.marked` as they are now. None if they were removed, or if the excerpt clips them."""
    excerpt = finding.excerpt
    if not excerpt or excerpt.removed or not excerpt.cited:
        return None
    first, last = (number - excerpt.first_line for number in excerpt.marked)
    lines = list(excerpt.lines[first : last + 1])
    return lines if digest(squeeze("".join(lines))).startswith(excerpt.cited.digest) else None


def replaced_lines(finding: Finding) -> list[str] | None:
    """What the cited lines become. None unless the quote is there exactly, and once: someone may apply it unread."""
    lines = cited_lines(finding)
    quote, replacement = (finding.quote or "").strip(), (finding.replacement or "").strip("\r\n")
    if not lines or not quote or not replacement.strip():
        return None
    source = "\n".join(lines)
    if source.count(quote) != 1:
        return None
    before, _, after = source.partition(quote)
    if not before.strip() and replacement[0].isspace():
        before = ""
    elif before and _indentation_is_unclear(finding.quote or "", replacement):
        return None
    replaced = (before + replacement + after).replace("\r\n", "\n")
    return None if replaced == source or printable(replaced) != replaced else replaced.split("\n")


def _indentation_is_unclear(quote: str, replacement: str) -> bool:
    """For a replacement that starts at the margin: is that the file's margin, or the start of the quote?"""
    quote = quote.strip("\r\n")
    return quote[0].isspace() or ("\n" in replacement and "\n" not in quote)
