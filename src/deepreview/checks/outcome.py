"""What a check comes to."""

from msgspec import Struct

from deepreview.model.results import Finding
from deepreview.problems import Problem, Skipped


class CheckOutcome(Struct, frozen=True):
    findings: tuple[Finding, ...] = ()
    problems: tuple[Problem, ...] = ()
    skipped: tuple[Skipped, ...] = ()

    def __add__(self, other: "CheckOutcome") -> "CheckOutcome":
        """Both. What two checks say of the same file in the same words is said once."""
        return CheckOutcome(
            self.findings + other.findings,
            tuple(dict.fromkeys(self.problems + other.problems)),
            tuple(dict.fromkeys(self.skipped + other.skipped)),
        )
