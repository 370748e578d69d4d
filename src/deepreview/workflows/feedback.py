"""Findings and problems, worded for the agent that has to fix them."""

from collections.abc import Iterable

from deepreview.model.results import Finding
from deepreview.problems import Problem
from deepreview.text.strings import code_span, fenced, one_line


def describe_findings(findings: Iterable[Finding]) -> list[str]:
    described = [_finding(number, finding) for number, finding in enumerate(findings, 1)]
    return ["Fix what the checks and reviews found:", *described] if described else []


def _finding(number: int, finding: Finding) -> str:
    place = f" in {code_span(finding.place)}" if finding.place else ""
    origin = one_line(finding.rule) + (f", id {finding.id}" if finding.id else "")
    heading = f"{number}. {finding.severity}{place} ({origin}): {one_line(finding.title)}"
    quote = f"Quoted: {finding.quote}" if finding.quote else ""
    body = "\n".join(filter(None, (finding.detail, quote, finding.fix and f"Fix: {finding.fix}")))
    return f"{heading}\n{fenced(body)}" if body else heading


def describe_problems(problems: Iterable[Problem]) -> list[str]:
    lines = [f"- {one_line(str(problem))}" for problem in problems if problem.level == "error"]
    return ["\n".join(["This did not load or run, and must be mended:", *lines])] if lines else []
