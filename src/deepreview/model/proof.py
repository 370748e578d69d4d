"""What came of running a script that is meant to show a finding. Part of the JSON output."""

from typing import Literal

from msgspec import Struct

ProofStatus = Literal["proven", "not_reproduced", "inconclusive"]


class Proof(Struct, frozen=True, kw_only=True):
    status: ProofStatus
    # What the script passed on, once it had failed on the change.
    control: Literal["fix", "base"] | None = None
    # "passes": this change broke it. "fails": it was broken before.
    on_base: Literal["passes", "fails", "inconclusive"] | None = None
    # What the script printed on the change, and the text in it that shows the defect.
    output: str = ""
    symptom: str = ""
    # Why it is not proven.
    reason: str = ""
    # Where the script and the tested fix are saved.
    script_path: str | None = None
    fix_path: str | None = None
