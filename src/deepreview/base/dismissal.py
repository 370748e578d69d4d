"""A team's decision that a finding does not count."""

from msgspec import Struct

from deepreview.base.answers import Severity


class Dismissal(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """`code` is the cited lines; `context` and `line` tell it from the same code elsewhere in the file."""

    id: str = ""
    reason: str
    rule: str
    severity: Severity
    title: str
    detail: str = ""
    path: str | None = None
    line: int | None = None
    code: str | None = None
    context: str = ""
