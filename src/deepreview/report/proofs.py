"""What every format says of a proof."""

from deepreview.model.proof import Proof
from deepreview.model.results import Finding
from deepreview.text.strings import one_line, printable

PROOF_LIMITS = (
    "A proof shows one symptom. It does not show that the behaviour is unwanted, or that the fix breaks nothing else."
)

_LINES_BEFORE, _LINES_AFTER = 3, 1
_WIDEST_LINE = 200
_CONTROLS = {"fix": " and passes with the tested fix", "base": " and passes on the base", None: ""}
_ON_BASE = {
    "passes": "this change broke it",
    "fails": "it was broken before",
    "inconclusive": "whether it was broken before is not known",
}


def proven(finding: Finding) -> Proof | None:
    return finding.proof if finding.proof and finding.proof.status == "proven" else None


def proof_sentence(proof: Proof) -> str:
    if proof.status == "proven":
        cause = _ON_BASE[proof.on_base or "inconclusive"]
        return f"Proven: {cause}. A script fails on this change{_CONTROLS[proof.control]}."
    if proof.status == "not_reproduced":
        return "Not reproduced: the script that was meant to show it passes on this change. The finding stands."
    reason = one_line(proof.reason, 300).rstrip(".")
    return f"Not proven: {reason or 'the script showed nothing either way'}. The finding stands."


def showing_lines(proof: Proof) -> list[str]:
    """The few lines of output around the symptom. Its last mention is taken, since a traceback quotes code first."""
    lines = [line.rstrip() for line in printable(proof.output).split("\n") if line.strip()]
    symptom = printable(proof.symptom).strip().partition("\n")[0].rstrip()
    mentions = [number for number, line in enumerate(lines) if symptom in line]
    last = mentions[-1] if mentions else len(lines) - 1
    return [_clipped(line, symptom) for line in lines[max(last - _LINES_BEFORE, 0) : last + _LINES_AFTER + 1]]


def proof_command(finding: Finding) -> str:
    return f"deepreview proof {finding.id}"


def _clipped(line: str, symptom: str) -> str:
    if len(line) <= _WIDEST_LINE:
        return line
    start = max(line.find(symptom) - _WIDEST_LINE // 4, 0)
    end = start + _WIDEST_LINE
    return "…" * (start > 0) + line[start:end] + "…" * (end < len(line))
