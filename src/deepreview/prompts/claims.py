"""How findings are shown to a reviewer that is asked about them."""

from collections.abc import Sequence

from deepreview.model.answers import Claim
from deepreview.prompts.templates import wording
from deepreview.text.strings import fenced, one_line


def show_claim(claim: Claim, rule: str | None = None) -> str:
    fields = {
        "id": claim.earlier_id,
        "rule": rule and one_line(rule, 200),
        "severity": claim.severity,
        "path": claim.path and one_line(claim.path, 500),
        "title": one_line(claim.title, 300),
        "detail": one_line(claim.detail, 1000),
        "quote": claim.quote and claim.quote[:1000],
    }
    return fenced("\n".join(f"{name}: {value}" for name, value in fields.items() if value))


def show_claims(claims: Sequence[Claim]) -> str:
    return "\n\n".join(map(show_claim, claims))


def question_about(template: str, claims: Sequence[Claim]) -> str:
    return "\n\n".join([wording(template), show_claims(claims), wording("answer")])
