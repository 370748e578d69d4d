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
from deepreview.text.encoding import digest
from deepreview.text.strings import one_line, printable, squeeze

_MAX_TITLE, _MAX_BODY = 250, 3000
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
    # A reader hides what the base branch's report also had. These concern one change, so its base is part of them.
    once = [*_policy_edits(result), *_shortfall(result), *_criteria(result)]
    listed = [
        *(replace(notice, fingerprint=digest(result.scope.base, result.changed_files, notice)) for notice in once),
        *(_finding(finding) for finding in result.findings if not finding.dismissed),
        *(replace(notice, fingerprint=digest(notice)) for notice in _troubles(result)),
    ]
    return [_tidied(notice) for notice in _numbered(listed)]


def placed(notice: Notice, result: Result) -> Notice:
    """For readers that drop a notice with no file and line. One with no file is shown on the first changed one."""
    if notice.path:
        return replace(notice, lines=notice.lines or (1, 1))
    body = f"{notice.body}\nThis concerns the whole change, and not the line that it is shown on.".strip()
    return replace(notice, path=next(iter(result.changed_files), "."), lines=(1, 1), body=body)


def _policy_edits(result: Result) -> Iterator[Notice]:
    for edit in result.policy_edits:
        title, body = f"Review policy: {edit.path}: {edit.summary}", f"{phrases.policy_heading(result.policy_edits)}."
        yield Notice(rule="review:policy-edit", severity="warning", title=title, body=body, path=edit.path)


def _shortfall(result: Result) -> Iterator[Notice]:
    if result.verdict is None and (result.tasks or result.estimate) and result.exit_code == 0:
        yield Notice(rule="review:no-verdict", severity="note", title=result.summary)
    elif not is_complete(result):
        reasons = [
            f"{phrases.some_of([*map(phrases.task_phrase, tasks)], _LISTED)}: {reason}"
            for reason, tasks in phrases.unfinished(result).items()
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


def _finding(finding: Finding) -> Notice:
    path, excerpt = _within_project(finding.path), finding.excerpt
    removed = bool(excerpt and excerpt.removed)
    lines, unplaced = None, ""
    if removed and excerpt:
        unplaced = f"It was line {excerpt.marked[0]} before the change: {one_line(finding.quote or '', 200)}"
    elif finding.grounded is False or not path:
        unplaced = finding.place and f"The reviewer cites {one_line(finding.place, 200)}."
    elif finding.line:
        lines = excerpt.marked if excerpt else (finding.line, finding.line)
    facts = " · ".join([f"id {finding.id}", *["blocking"] * finding.blocking, *phrases.provenance(finding)])
    parts = (finding.detail, unplaced, finding.fix and f"Fix: {finding.fix}", finding.remark, facts)
    # The code, and not the title, since a reviewer may word one defect anew.
    identity = squeeze(finding.quote) if finding.quote else finding.id
    return Notice(
        rule=finding.rule,
        severity=finding.severity,
        title=finding.title,
        body="\n".join(part.strip() for part in parts if part),
        path=path,
        lines=lines,
        fingerprint=digest(finding.rule, path, identity),
    )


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


def _tidied(notice: Notice) -> Notice:
    body = printable(notice.body if len(notice.body) <= _MAX_BODY else notice.body[: _MAX_BODY - 1] + "…")
    title = one_line(notice.title, _MAX_TITLE) or "Untitled"
    return replace(notice, rule=one_line(notice.rule, _MAX_TITLE), title=title, body=body)
