"""Writes the best snippets that fit a budget, file by file."""

from collections import defaultdict

from deepreview.model.task import Row
from deepreview.prompts.material import clipped, marked
from deepreview.prompts.related.snippets import Related, Shown, Snippet
from deepreview.prompts.sections import paragraphs
from deepreview.prompts.templates import wording
from deepreview.text.strings import code_span

# Below this a snippet is more likely noise than help, even where there is room.
_LEAST_SCORE = 0.04
_LONGEST_LINE = 240


def related_section(related: Related, shown: Shown, room: int) -> str:
    taken: dict[str, list[Snippet]] = defaultdict(list)
    blocks: dict[str, str] = {}
    left = room - len(wording("related"))
    for snippet in related.snippets:
        if snippet.score < _LEAST_SCORE:
            break
        path, lines = snippet.path, related.lines[snippet.path]
        unseen = tuple(line for line in snippet.lines if line <= len(lines) and line not in shown.get(path, ()))
        if not any(lines[line - 1].strip() for line in unseen):
            continue
        snippets = [*taken[path], snippet._replace(lines=unseen)]
        block = _block(path, lines, snippets)
        cost = len(block) - len(blocks[path]) if path in blocks else len(block) + 2
        if cost <= left:
            taken[path], blocks[path], left = snippets, block, left - cost
    return paragraphs(wording("related"), *blocks.values()) if blocks else ""


def _block(path: str, lines: list[str], snippets: list[Snippet]) -> str:
    reasons = []
    for template, defines in (("related_uses", False), ("related_defines", True)):
        if names := dict.fromkeys(snippet.name for snippet in snippets if snippet.defines == defines):
            reasons.append(wording(template, names=", ".join(map(code_span, names))))
    numbers = sorted({number for snippet in snippets for number in snippet.lines})
    rows = [clipped(Row(number, " ", lines[number - 1]), _LONGEST_LINE) for number in numbers]
    return paragraphs(f"### {code_span(path)} ({'; '.join(reasons)})", marked(rows))
