"""How findings are shown to a reviewer that is asked about them."""

from collections.abc import Sequence

from deepreview.model.answers import Claim
from deepreview.text.strings import fenced, one_line


def show_claims(claims: Sequence[Claim]) -> str:
    blocks = []
    for claim in claims:
        fields = {
            "id": claim.earlier_id,
            "severity": claim.severity,
            "path": claim.path,
            "title": one_line(claim.title, 300),
            "detail": one_line(claim.detail, 1000),
            "quote": claim.quote and claim.quote[:1000],
        }
        blocks.append(fenced("\n".join(f"{name}: {value}" for name, value in fields.items() if value)))
    return "\n\n".join(blocks)
