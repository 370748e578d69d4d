"""A result as one flat list, which is all that the CI formats can carry.

Their readers take an empty list for a clean review. So whatever stands in the way of approval is in it too.
"""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from deepreview.model.answers import Severity
from deepreview.model.results import Finding, Result
from deepreview.problems import has_error
from deepreview.report import phrases
from deepreview.report.distinct import Distinct, sections
from deepreview.report.proofs import PROOF_LIMITS, proof_command, proof_sentence, proven, showing_lines
from deepreview.report.replacement import replaced_lines
from deepreview.text.encoding import digest
from deepreview.text.notebook import is_notebook
from deepreview.text.strings import one_line, printable, squeeze

_MAX_TITLE, _MAX_EXPLANATION, _MAX_BODY = 250, 2600, 3000
_LISTED = 10
_CRITERION_SEVERITIES: dict[str | None, Severity] = {"FAIL": "critical", "PARTIAL": "warning"}


class Notice(Struct, frozen=True, kw_only=True):
    rule: str
    severity: Severity
    title: str
    body: str = ""
    # A path within the project, and the first and last line in the file as it is now.
    path: str | None = None
    lines: tuple[int, int] | None = None
    # What those lines should become.
    suggestion: str | None = None
    # It holds while lines move, and no two notices of a run share one.
    fingerprint: str = ""
    # False for what is said of the run itself, such as a reviewer that failed.
    about_code: bool = True

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.body}".strip()


def is_complete(result: Result) -> bool:
    """REQUEST_CHANGES outranks INCOMPLETE, so the verdict alone does not tell."""
    unfinished = any(task.status == "incomplete" for task in result.tasks)
    return not (unfinished or result.verdict == "INCOMPLETE" or has_error(result.problems))


def notices(result: Result) -> list[Notice]:
    """The most urgent first, since readers drop what is past their limit. Dismissed findings are left out."""
    found = sections(result.findings)
    listed = [
        *_of_this_change(_policy_edits(result), result),
        *map(_finding, found.proven),
        *_of_this_change([*_shortfall(result), *_criteria(result)], result),
        *map(_finding, [*found.blocking, *found.not_blocking]),
        *_of_this_change(_not_covered(result), result),
        *(replace(notice, fingerprint=digest(notice)) for notice in _troubles(result)),
    ]
    return [_tidied(notice) for notice in _numbered(listed)]


def placed(notice: Notice, result: Result) -> Notice:
    """For readers that drop a notice with no file and line. One with no file is shown on the first changed one."""
    if notice.path:
        return replace(notice, lines=notice.lines or (1, 1))
    body = f"{notice.body}\nThis concerns the whole change, and not the line that it is shown on.".strip()
    return replace(notice, path=next(iter(result.changed_files), "."), lines=(1, 1), body=body)


def _of_this_change(listed: Iterable[Notice], result: Result) -> Iterator[Notice]:
    """A reader hides what the base branch's report also had, so the change is part of these fingerprints."""
    for notice in listed:
        yield replace(notice, fingerprint=digest(result.scope.base, result.changed_files, notice))


def _policy_edits(result: Result) -> Iterator[Notice]:
    for edit in result.policy_edits:
        title, body = f"Review policy: {edit.path}: {edit.summary}", f"{phrases.policy_heading(result.policy_edits)}."
        yield Notice(rule="review:policy-edit", severity="warning", title=title, body=body, path=edit.path)


def _shortfall(result: Result) -> Iterator[Notice]:
    if result.verdict is None and (result.tasks or result.estimate) and result.exit_code == 0:
        yield Notice(rule="review:no-verdict", severity="note", title=result.summary)
    elif not is_complete(result):
        reasons = [
            f"{phrases.tasks_phrase(tasks, _LISTED)}: {reason}" for reason, tasks in phrases.unfinished(result).items()
        ]
        reasons += [str(problem) for problem in result.problems if problem.level == "error"]
        title = "The review is INCOMPLETE, so this change is not approved"
        body = "\n".join([result.summary, *reasons])
        yield Notice(rule="review:incomplete", severity="critical", title=title, body=body)


def _criteria(result: Result) -> Iterator[Notice]:
    for contract in result.contracts:
        for criterion in contract.criteria:
            if severity := _CRITERION_SEVERITIES.get(criterion.status):
                title = f"{contract.slice} {criterion.id} is {criterion.status}: {criterion.description}"
                yield Notice(rule=f"contract:{contract.slice}", severity=severity, title=title, body=criterion.evidence)


def _not_covered(result: Result) -> Iterator[Notice]:
    for gap in phrases.not_covered(result):
        yield Notice(rule="review:not-covered", severity="note", title=f"Not covered: {gap}", about_code=False)


def _finding(entry: Distinct) -> Notice:
    finding = entry.finding
    path = _within_project(finding.path)
    lines, unplaced = _lines(finding, path)
    new_lines = replaced_lines(finding) if lines else None
    facts = [f"id {finding.id}", "blocking" if finding.blocking else "not blocking", phrases.age(finding)]
    if len(entry.rules) > 1:
        facts.append(f"rules {', '.join(entry.rules)}")
    facts += phrases.provenance(finding)
    parts = [
        _proof(finding),
        finding.detail,
        unplaced,
        finding.fix and f"Fix: {finding.fix}",
        finding.replacement and f"In place of the quoted code: {finding.replacement}",
        finding.remark,
    ]
    explanation = "\n".join(part.strip() for part in parts if part)
    # The code, and not the title, since a reviewer may word one defect anew.
    identity = squeeze(finding.quote) if finding.quote else finding.id
    return Notice(
        rule=finding.rule,
        severity=finding.severity,
        title=finding.title,
        # Clipped here, so that a long explanation does not push out the id.
        body=f"{_clipped(explanation, _MAX_EXPLANATION)}\n{' · '.join(filter(None, facts))}".lstrip(),
        path=path,
        lines=lines,
        suggestion="\n".join(new_lines) if new_lines else None,
        fingerprint=digest(finding.rule, path, identity),
    )


def _lines(finding: Finding, path: str | None) -> tuple[tuple[int, int] | None, str]:
    """Its lines in the file as it is now, or else a sentence on where the reviewer put it."""
    excerpt = finding.excerpt
    if excerpt and excerpt.removed:
        return None, f"It was line {excerpt.marked[0]} before the change: {one_line(finding.quote or '', 200)}"
    if finding.grounded is False or not path:
        return None, finding.place and f"The reviewer cites {one_line(finding.place, 200)}."
    if finding.line and is_notebook(path):
        return None, f"It is on line {finding.line} of the cells' source."
    if not finding.line:
        return None, ""
    return excerpt.marked if excerpt else (finding.line, finding.line), ""


def _proof(finding: Finding) -> str:
    if proof := proven(finding):
        again = f"To see the script and run it again: {proof_command(finding)}"
        return "\n".join([proof_sentence(proof), *showing_lines(proof), again, PROOF_LIMITS])
    return proof_sentence(finding.proof) if finding.proof else ""


def _troubles(result: Result) -> Iterator[Notice]:
    for problem in result.problems:
        path = _within_project(problem.path)
        yield Notice(
            rule="review:problem",
            severity="critical" if problem.level == "error" else "warning",
            title=problem.message if path else str(problem),
            body=problem.message if len(problem.message) > _MAX_TITLE else "",
            path=path,
            lines=(problem.line, problem.line) if path and problem.line else None,
            about_code=False,
        )
    for reviewer in result.reviewers if result.tasks else ():
        if reviewer.error:
            title = f"{phrases.reviewer_name(reviewer)}: {phrases.reviewer_status(reviewer)}"
            yield Notice(rule="review:reviewer", severity="warning", title=title, about_code=False)


def _within_project(path: str | None) -> str | None:
    tidy = posixpath.normpath(path or ".")
    return None if tidy.split("/")[0] in ("", ".", "..") or "://" in (path or "") else tidy


def _numbered(listed: list[Notice]) -> Iterable[Notice]:
    """Those on the same code are told apart by their order in the file."""
    seen, numbered = Counter[str](), dict(enumerate(listed))
    for position, notice in sorted(enumerate(listed), key=lambda entry: (entry[1].lines or (0, 0), entry[1].title)):
        seen[notice.fingerprint] += 1
        numbered[position] = replace(notice, fingerprint=digest(notice.fingerprint, seen[notice.fingerprint])[:32])
    return numbered.values()


def _clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _tidied(notice: Notice) -> Notice:
    body = printable(_clipped(notice.body, _MAX_BODY))
    title = one_line(notice.title, _MAX_TITLE) or "Untitled"
    return replace(notice, rule=one_line(notice.rule, _MAX_TITLE), title=title, body=body)
