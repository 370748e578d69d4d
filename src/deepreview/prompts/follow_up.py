"""What a reviewer is shown of earlier rounds: its open findings, and what was edited since."""

from collections.abc import Collection, Mapping, Sequence

from deepreview.findings.ground import QuoteLocator
from deepreview.findings.standing import RuleKey, Standing
from deepreview.model.change import FileChange
from deepreview.model.rules import Rule, Section
from deepreview.prompts import material
from deepreview.prompts.claims import show_claim
from deepreview.prompts.sections import Prompt, listing, paragraphs
from deepreview.prompts.templates import wording
from deepreview.text.strings import code_span, fenced

_AROUND_A_FINDING = 6
_MOST_LINES_OF_A_FINDING = 30
_AROUND_AN_EDIT = 6
_LONGEST_LINE = 300
_LONGEST_RULE = 3_000
# What a finding takes besides its own words: its code, and ours about it.
_OVERHEAD = 1_200


def share_that_fits(findings: Sequence[Standing], room: int) -> Sequence[Standing]:
    """The first so many."""
    for number, standing in enumerate(findings):
        room -= len(show_claim(standing.claim)) + _OVERHEAD
        if room < 0:
            return findings[:number]
    return findings


def earlier_rounds(
    findings: Sequence[Standing],
    shown: Collection[str],
    left: Sequence[str] | None,
    remarks: Mapping[str, str],
    locator: QuoteLocator,
) -> str:
    """For a review's prompt, which shows the `shown` files. `left` is None unless the reviewer is spared some files."""
    parts = []
    if left is not None:
        parts += [wording("second_round"), listing(wording("files_left"), left) if left else ""]
    if findings:
        parts.append(wording("earlier"))
    for standing in findings:
        is_shown = standing.claim.path in shown and standing.rule[0] != ""
        parts.append(_finding(standing, remarks, locator, with_code=not is_shown))
    return paragraphs(*parts)


def follow_up_prompt(
    findings: Sequence[Standing],
    rules: Mapping[RuleKey, Rule | None],
    files: Sequence[FileChange],
    edits: Sequence[FileChange],
    unshown: Sequence[str],
    remarks: Mapping[str, str],
    locator: QuoteLocator,
    window: int,
) -> tuple[Prompt, list[str]]:
    """Also returns the paths of those `files` that there was room to show whole."""
    listed = [_finding(standing, remarks, locator, with_code=True) for standing in findings]
    sections = {
        "our instructions": wording("follow_up"),
        "rules": _rules(rules, min(_LONGEST_RULE, window // 8 // len(rules))),
        "earlier findings": paragraphs(wording("earlier"), *listed),
        "files": "",
        "edits": "",
        "answer format": wording("answer"),
    }
    room = window * 9 // 10 - sum(map(len, sections.values()))
    whole = as_many_as_fit({file.path: material.whole(file) for file in files}, room)
    room -= sum(map(len, whole.values()))
    shown_edits = as_many_as_fit({edit.path: edit_with_context(edit) for edit in edits}, room)
    names = [*unshown, *(edit.path for edit in edits if edit.path not in shown_edits)]
    if whole:
        sections["files"] = paragraphs(wording("follow_up_files"), *whole.values())
    if shown_edits or names:
        named = listing(wording("follow_up_unshown"), names, window // 20) if names else ""
        sections["edits"] = paragraphs(wording("follow_up_edits"), *shown_edits.values(), named)
    sizes = {name: len(text) for name, text in sections.items() if text}
    return Prompt(paragraphs(*sections.values()) + "\n", len(wording("follow_up")), sizes), list(whole)


def as_many_as_fit(texts: Mapping[str, str], room: int) -> dict[str, str]:
    """The shortest first, and then in their own order."""
    fitting = set()
    for path in sorted(texts, key=lambda path: len(texts[path])):
        room -= len(texts[path]) + 2
        if room >= 0:
            fitting.add(path)
    return {path: text for path, text in texts.items() if path in fitting}


def _rules(rules: Mapping[RuleKey, Rule | None], cap: int) -> str:
    shown = []
    for (source, name), rule in rules.items():
        if rule and source:
            shown += [f"### {code_span(name)}", fenced(f"{rule.description}\n\n{rule.instructions}".strip()[:cap])]
        elif source:
            shown += [f"### {code_span(name)}", wording("rule_gone")]
    return paragraphs(wording("follow_up_rules"), *shown) if shown else ""


def _finding(standing: Standing, remarks: Mapping[str, str], locator: QuoteLocator, *, with_code: bool) -> str:
    claim, file = standing.claim, locator.file(standing.claim.path)
    parts = [show_claim(claim, standing.rule[1])]
    if claim.path and file is None:
        parts.append(wording("file_not_shown"))
    elif standing.quote_is_gone:
        parts.append(wording("quote_edited"))
    if with_code and file and claim.line and not claim.removed:
        last = min(claim.end_line or claim.line, claim.line + _MOST_LINES_OF_A_FINDING) + _AROUND_A_FINDING
        first = max(claim.line - _AROUND_A_FINDING, 1)
        lines = enumerate(file.new_lines[first - 1 : last], first)
        if numbered := "\n".join(f"{number:>4} | {line[:_LONGEST_LINE]}" for number, line in lines):
            parts += [wording("code_now"), fenced(numbered)]
    return paragraphs(*parts, remarks.get(standing.history.id, ""))


def edit_with_context(file: FileChange) -> str:
    near = {
        line for edit in file.edits for line in range(edit.new_start - _AROUND_AN_EDIT, edit.new_end + _AROUND_AN_EDIT)
    }
    return material.as_diff(file, material.rows_with(file, near))


def recurring_hints(patterns: str) -> list[Section]:
    return [Section(wording("recurring_title"), patterns, wording("recurring_lead"))] if patterns else []
