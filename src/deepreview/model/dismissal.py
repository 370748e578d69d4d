"""A team's decision that a finding does not count."""

from msgspec import Struct

from deepreview.model.answers import Severity
from deepreview.model.results import CitedCode


class Dismissal(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """`code` shows the cited lines and `cited` pins them. `context` and `line` tell them from a copy."""

    id: str = ""
    reason: str
    rule: str
    severity: Severity
    title: str
    detail: str = ""
    other_titles: tuple[str, ...] = ()
    path: str | None = None
    line: int | None = None
    code: str | None = None
    context: str = ""
    cited: CitedCode | None = None
