"""The question that asks a reviewer for a script."""

from collections.abc import Sequence

from deepreview.findings.judge import Judged
from deepreview.model.change import FileChange
from deepreview.panel.question import AnswerForm, Question
from deepreview.prompts import material
from deepreview.prompts.claims import show_claim
from deepreview.prompts.follow_up import as_many_as_fit, edit_with_context
from deepreview.prompts.sections import (
    DEFAULT_WINDOW,
    AnySection,
    OptionalSection,
    PromptSection,
    assemble,
    listing,
    paragraphs,
)
from deepreview.prompts.templates import wording
from deepreview.proof.script import SCRIPT_SCHEMA, Script, ScriptAnswer, parse_script
from deepreview.proof.trial import Trial
from deepreview.text.encoding import digest, to_json
from deepreview.text.strings import fenced

SCRIPT = AnswerForm("proof", SCRIPT_SCHEMA, parse_script, ScriptAnswer)

_OWN_FILE_CAP = 60_000
_OTHER_EDITS_CAP = 30_000
_AROUND_A_FINDING = 120

# A script, and what came of it.
Try = tuple[Script, Trial]


def script_question(
    entry: Judged,
    file: FileChange | None,
    others: Sequence[FileChange],
    environment: str,
    earlier: Try | None,
    window: int | None,
) -> Question[ScriptAnswer]:
    """`file` is the finding's own, and `others` the rest of the change. `earlier` is a try that proved nothing."""
    finding, window = entry.finding, min(window or DEFAULT_WINDOW, DEFAULT_WINDOW)
    shared = [
        PromptSection("instructions", wording("proof")),
        PromptSection("sandbox", paragraphs(wording("proof_sandbox"), fenced(environment[: window // 8]))),
    ]
    own_file = _own_file(file, finding.line or 1, min(_OWN_FILE_CAP, window // 3)) if file else ""
    own: list[AnySection] = [
        PromptSection("finding", paragraphs(wording("proof_finding"), show_claim(entry.claim))),
        PromptSection("change", paragraphs(wording("change"), own_file)),
        OptionalSection("change", _OTHER_EDITS_CAP, lambda room: _other_edits(others, room)),
        PromptSection("first try", _first_try(*earlier) if earlier else ""),
        PromptSection("answer format", wording("proof_answer")),
    ]
    return Question(
        id=f"proof--{finding.id}--{earlier[0].id}" if earlier else f"proof--{finding.id}",
        label=f"proving {finding.id}{', second try' if earlier else ''}",
        key=question_key(entry, earlier),
        prompt=assemble(shared, own, window),
        form=SCRIPT,
    )


def question_key(entry: Judged, earlier: Try | None) -> str:
    """A script is run afresh on each version, so only an edit around the finding calls for a new one.

    Output is left out, since it may hold a time or a process id.
    """
    finding = entry.finding
    around = finding.excerpt.lines if finding.excerpt else finding.quote
    outcome = (earlier[0].id, earlier[1].proof.reason) if earlier else None
    return digest("proof", finding.id, finding.path, around, outcome)


def _own_file(file: FileChange, line: int, room: int) -> str:
    """Whole where it fits, since a fix must quote text that is in the file only once."""
    shown, around = material.whole(file), _AROUND_A_FINDING
    while len(shown) > room and around:
        rows = material.rows_with(file, range(line - around, line + around))
        shown = material.excerpt(file, [material.clipped(row) for row in rows if abs(row.number - line) <= around])
        around //= 2
    return shown if len(shown) <= room else material.heading(file)


def _other_edits(files: Sequence[FileChange], room: int) -> str:
    small = [file for file in files if material.text_length(file) < _OWN_FILE_CAP * 4]
    shown = as_many_as_fit({file.path: edit_with_context(file) for file in small}, room * 9 // 10)
    unshown = [file.path for file in files if file.path not in shown]
    return paragraphs(*shown.values(), listing(wording("change_unshown"), unshown, room // 10))


def _first_try(script: Script, trial: Trial) -> str:
    runs = [fenced(f"{run}\n{run.output}".strip()) for run in trial.runs] or [fenced(trial.proof.reason)]
    return wording("proof_again", script=fenced(to_json(script, indent=1), "json"), outcome=paragraphs(*runs))
