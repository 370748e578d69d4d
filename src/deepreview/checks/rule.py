"""A rule that is computed, whichever file it came from, and the words in which it reports."""

from collections.abc import Collection, Mapping
from functools import cached_property

from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.project import Project
from deepreview.code.file_kinds import inline_test_lines, is_test, says_generated
from deepreview.model.answers import Severity
from deepreview.model.results import Finding
from deepreview.policy.fitness import FitnessRule
from deepreview.problems import Problem, Skipped
from deepreview.system.blob import Blob
from deepreview.text.globs import Globs

_MAX_PROBLEMS = 20


class Check:
    """A rule of fitness.json, which holds to the letter."""

    # Whether a file that is past a limit already may not grow.
    forbids_growth = True

    def __init__(self, name: str, severity: Severity, rule: FitnessRule, project: Project) -> None:
        self.name, self.severity, self.rule, self.project = name, severity, rule, project

    def covers(self, path: str) -> bool:
        """Vendored and generated files are passed over, unless a glob of the rule asks for just such files."""
        if not self._globs.matches(path):
            return False
        return not self.project.left_out(path) or self._asked_for.matches(path)

    def exempt_lines(self, path: str, blob: Blob) -> Collection[int]:
        return ()

    @cached_property
    def _globs(self) -> Globs:
        return Globs(self.rule.include or ("**",), self.rule.exclude)

    @cached_property
    def _asked_for(self) -> Globs:
        return Globs([glob for glob in self.rule.include if self.project.left_out(glob)])

    def finding(
        self, path: str, line: int | None, title: str, detail: str, fix: str, category: str, size: int | None = None
    ) -> Finding:
        description = self.rule.description.strip()
        return Finding(
            rule=self.name,
            path=path,
            line=line,
            severity=self.severity,
            title=title,
            detail=f"{detail} The rule says: {description}" if description else detail,
            fix=fix,
            quote=self.project.quote(path, line) if line else None,
            category=category,
            size=size,
        )

    def unchecked(self, reasons: Mapping[str, str]) -> CheckOutcome:
        """The files that the rule could not be checked on. For a required rule that is an error, never a pass."""
        paths = sorted(reasons)
        remedy = "Mend the file, or put it in the rule's 'exclude'."
        problems = [
            Problem("error", f"The required rule {self.name} is unchecked here: {reasons[path]}. {remedy}", path)
            if self.rule.required
            else Problem("warning", f"{self.name} is unchecked here: {reasons[path]}.", path)
            for path in paths[:_MAX_PROBLEMS]
        ]
        skipped = (Skipped(path, f"unchecked by {self.name}: {reasons[path]}") for path in paths)
        return CheckOutcome(problems=tuple(problems), skipped=tuple(skipped))


class Guideline(Check):
    """A rule of rules.yaml, which is about the code that the project's people design."""

    forbids_growth = False

    def __init__(self, name: str, rule: FitnessRule, project: Project, *, covers_tests: bool) -> None:
        super().__init__(name, "warning", rule, project)
        self._covers_tests = covers_tests

    def covers(self, path: str) -> bool:
        if not super().covers(path) or (is_test(path) and not self._covers_tests):
            return False
        return not (self.project.is_generated(path) or self.project.is_boilerplate(path))

    def exempt_lines(self, path: str, blob: Blob) -> Collection[int]:
        if says_generated(blob.data):
            return range(1, blob.data.count(b"\n") + 2)
        return () if self._covers_tests else inline_test_lines(path, blob.text)
