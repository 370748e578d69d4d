"""Findings in a terminal."""

import shlex
from collections.abc import Iterator, Sequence

from deepreview.model.results import Finding
from deepreview.report import phrases
from deepreview.report.distinct import WORST_FEW, Distinct, by_rule
from deepreview.report.lines import Line, line, prose_lines, quoted_line
from deepreview.report.proofs import proof_command, proof_sentence, proven, showing_lines
from deepreview.report.replacement import cited_lines, replaced_lines
from deepreview.text.strings import count, one_line

_SEVERITY_STYLES = {"critical": "bold red", "warning": "bold yellow", "note": "bold cyan"}
_AGE_STYLES = {"new": "bold", "open": "bold magenta"}


def section_blocks(title: str, style: str, entries: Sequence[Distinct], width: int | None) -> Iterator[list[Line]]:
    if entries:
        yield [line((f"{title} ({len(entries):,})", f"bold underline {style}"))]
    for entry in entries:
        yield list(finding_lines(entry, width))


def rule_blocks(entries: Sequence[Distinct], width: int | None, command: str | None) -> Iterator[list[Line]]:
    """For the whole project. With the `command` that shows the rest, each rule shows only its worst few."""
    groups = by_rule(entries)
    for rule, group in groups.items():
        yield [line((rule, "bold underline"), f": {phrases.severity_counts(group)}")]
        shown = group[:WORST_FEW] if command else group
        for entry in shown:
            yield list(finding_lines(entry, width))
        if rest := len(group) - len(shown):
            yield [line(f"… and {rest:,} more. To see all: ", (f"{command} --rule {shlex.quote(rule)}", "cyan"))]
    if len(groups) > 1:
        yield [line((f"{count(len(entries), 'finding')} by rule:", "bold")), *_counts(groups)]


def _counts(groups: dict[str, list[Distinct]]) -> Iterator[Line]:
    widest = max(map(len, groups))
    for rule, group in groups.items():
        yield line(f"  {rule:<{widest}}  {phrases.severity_counts(group)}")


def finding_lines(entry: Distinct, width: int | None) -> Iterator[Line]:
    finding = entry.finding
    yield _heading(finding)
    if finding.excerpt:
        for cited, row in phrases.excerpt_rows(finding.excerpt):
            yield line((f"  {_fitted(row, width)}", "" if cited else "dim"))
    if finding.grounded is False:
        yield from prose_lines(f"Quoted: {finding.quote}", width)
    yield from prose_lines(finding.detail, width)
    yield from _proof(finding, width)
    if finding.fix:
        yield from prose_lines(f"Fix: {finding.fix}", width)
    yield from _replacement(finding)
    yield from prose_lines(finding.remark or "", width)
    facts = [f"id {finding.id}", ", ".join(entry.rules), *phrases.provenance(finding)]
    yield line(("  " + " · ".join(facts), "dim"))


def _heading(finding: Finding) -> Line:
    pieces: list[str | tuple[str, str]] = [(finding.severity.upper(), _SEVERITY_STYLES[finding.severity]), "  "]
    # The section of proven findings holds both kinds.
    if proven(finding):
        pieces += [("blocking", "bold red") if finding.blocking else "not blocking", ", "]
    if age := phrases.age(finding):
        pieces += [(age, _AGE_STYLES[finding.status]), "  "]
    if finding.place:
        pieces += [(finding.place, "cyan"), "  "]
    return line(*pieces, (one_line(finding.title), "bold"))


def _proof(finding: Finding, width: int | None) -> Iterator[Line]:
    if proof := proven(finding):
        yield line("  ", (proof_sentence(proof), "bold"))
        for row in showing_lines(proof):
            yield quoted_line(f"  {row}", "red")
        yield line("  To see the script and run it again: `", (proof_command(finding), "cyan"), "`")
    elif finding.proof:
        yield from prose_lines(proof_sentence(finding.proof), width)


def _replacement(finding: Finding) -> Iterator[Line]:
    if not finding.replacement or not finding.replacement.strip():
        return
    old, new = cited_lines(finding), replaced_lines(finding)
    if old is None or new is None:
        old, new = (finding.quote or "").splitlines(), finding.replacement.splitlines()
    yield quoted_line("Suggested edit:")
    for row in old:
        yield quoted_line(f"- {row}", "red")
    for row in new:
        yield quoted_line(f"+ {row}", "green")


def _fitted(row: str, width: int | None) -> str:
    row = row.expandtabs(4)
    return row if width is None or len(row) <= width - 2 else row[: width - 3] + "…"
