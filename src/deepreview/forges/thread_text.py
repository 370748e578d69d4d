"""The words of a finding's thread."""

import re
from collections.abc import Iterable, Sequence

from deepreview.forges.diff import Place
from deepreview.forges.markers import size
from deepreview.forges.protocol import Features
from deepreview.forges.records import Record
from deepreview.forges.scrub import HIDDEN
from deepreview.model.answers import Severity
from deepreview.model.results import Finding
from deepreview.report import phrases
from deepreview.report.distinct import Distinct
from deepreview.report.markdown_text import code_block, inline, prose
from deepreview.report.proofs import PROOF_LIMITS, proof_sentence, proven, showing_lines
from deepreview.report.replacement import replaced_lines
from deepreview.text.strings import code_span, fenced, one_line

_SIGNS: dict[Severity, str] = {"critical": "🔴", "warning": "🟠", "note": "🔵"}
_SLASH_COMMAND = re.compile(r"/\w")
_LONGEST_TITLE, _LONGEST_REMARK, _LONGEST_PROSE = 200, 600, 4000
# It leaves more than half of the smallest forge's limit to what the thread remembers.
_LONGEST_EXPLANATION = 24_000


def folded(label: str, blocks: Iterable[str]) -> str:
    """`label` is our own text."""
    return "\n\n".join([f"<details><summary>{label}</summary>", *blocks, "</details>"])


def title_text(title: str) -> str:
    return inline(one_line(title, _LONGEST_TITLE))


def remark_text(remark: str) -> str:
    return inline(one_line(remark, _LONGEST_REMARK))


def severity_text(severity: Severity) -> str:
    return f"{_SIGNS[severity]} **{severity.capitalize()}:**"


def open_thread(entry: Distinct, features: Features, place: Place | None) -> str:
    """With no `place`, the text replaces that of a thread whose lines may be others by now."""
    finding = entry.finding
    suggestion = _suggestion(finding, features, place) if place else None
    footer = f"{facts(entry)}<br>If this is wrong, reply `/deepreview dismiss {finding.id} REASON`."
    blocks = [f"{severity_text(finding.severity)} {title_text(finding.title)}", *explanation(finding, suggestion)]
    return "\n\n".join([*blocks, f"<sub>{footer}</sub>"])


def ended_thread(record: Record) -> str:
    subject = record.subject
    was = [f"{severity_text(subject.severity)} {title_text(subject.title)}", *_prose(subject.detail)]
    return "\n\n".join([announcement(record), folded("The finding", [*_within_limit(was), code_span(record.id)])])


def announcement(record: Record) -> str:
    """One line on where a finding stands now."""
    if record.state == "resolved":
        return f"✅ **Fixed** as of `{record.resolved_in[:7]}`. {remark_text(record.remark)}".strip()
    if record.state == "dismissed":
        return f"☑️ **Dismissed:** {dismissal_text(record)}"
    return "🔁 **Open again.** What had ended this finding does not hold for the code as it is now."


def dismissal_text(record: Record) -> str:
    return remark_text(record.remark.removeprefix("Dismissed:"))


def explanation(finding: Finding, suggestion: str | None = None) -> list[str]:
    blocks = [*_prose(finding.detail), *_prose(finding.fix, "Fix")]
    if suggestion:
        blocks.append(suggestion)
    elif finding.replacement and finding.replacement.strip():
        label = f"**In place of** {code_span(one_line(finding.quote or 'the quoted code', 80))}**:**"
        blocks.append(f"{label}\n\n{code_block(finding.replacement)}")
    if proof := proven(finding):
        shown = [code_block("\n".join(showing_lines(proof))), PROOF_LIMITS]
        blocks.append(folded(proof_sentence(proof), shown))
    elif finding.proof:
        blocks.append(inline(proof_sentence(finding.proof)))
    return _within_limit([*blocks, *_prose(finding.remark or "")])


def facts(entry: Distinct) -> str:
    rules = f"{'Rule' if len(entry.rules) == 1 else 'Rules'} {', '.join(entry.rules)}"
    return inline(one_line(" · ".join([rules, *phrases.provenance(entry.finding)]), _LONGEST_REMARK))


def _suggestion(finding: Finding, features: Features, place: Place) -> str | None:
    lines = replaced_lines(finding) if place.exact else None
    # A line such as "/close" may be obeyed even in a code block, and a suggestion cannot be indented.
    if lines is None or any(_SLASH_COMMAND.match(line) or HIDDEN in line for line in lines):
        return None
    return fenced("\n".join(lines) + "\n", features.suggestion.format(above=place.last.new - place.first.new))


def _prose(text: str, label: str = "") -> list[str]:
    return prose(text if len(text) <= _LONGEST_PROSE else text[:_LONGEST_PROSE] + "…", label)


def _within_limit(blocks: Sequence[str]) -> list[str]:
    """Whole blocks are left out, since half a suggestion could still be applied."""
    kept, room = [], _LONGEST_EXPLANATION
    for block in blocks:
        if size(block) + 2 <= room:
            kept.append(block)
            room -= size(block) + 2
    return kept if len(kept) == len(blocks) else [*kept, "*Part of this is too long to post. It is in the report.*"]
