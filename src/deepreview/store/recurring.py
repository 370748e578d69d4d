"""`recurring-findings.json`: the kinds of defect that keep coming back in this project."""

import json
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct, field

from deepreview.findings.merge import same_defect
from deepreview.model.answers import CATEGORIES, Claim, Severity, worst
from deepreview.model.results import Finding
from deepreview.policy.files import read_policy_file
from deepreview.policy.yaml_file import PolicyError
from deepreview.store.records import read_record, write_record
from deepreview.store.reports import FOLDER, findings_in, report_names
from deepreview.system.disk import HOME_FOLDER, generated_file, write_atomically
from deepreview.system.tree import Tree
from deepreview.text.encoding import digest, to_json
from deepreview.text.strings import one_line, squeeze

NAME = "recurring-findings.json"
PATH = f"{HOME_FOLDER}/{NAME}"
_TALLY = ".recurring-tally"
_REPORTS_COUNTED = 100
_REPORTS_NAMED = 10
_MAX_DEFECTS = 1000
_COMPARED = 5
_LEAST_OCCURRENCES = 3
_EXAMPLES = 5
_PATTERNS_IN_PROMPT = 3


class _Defect(Struct, kw_only=True):
    """One defect, however often it was reported. Its words and place are the latest."""

    ids: list[str] = field(default_factory=list)
    code: str
    category: str
    severity: Severity = "note"
    title: str = ""
    detail: str = ""
    place: str = ""
    is_set_aside: bool = False
    reports: list[str] = field(default_factory=list)


class _Tally(Struct):
    """What the reports came to, so that each is read only once. Without it they are read again."""

    reports: list[str] = field(default_factory=list)
    defects: list[_Defect] = field(default_factory=list)


def rewrite_recurring(root: Path) -> None:
    names = report_names(root)[:_REPORTS_COUNTED]
    if len(names) < 2:
        return
    by_category = defaultdict(list)
    for defect in reversed(_tally(root, names).defects):
        if defect.severity != "note" and not defect.is_set_aside:
            by_category[defect.category].append(defect)
    frequent = sorted(by_category.items(), key=lambda item: (-len(item[1]), item[0]))
    content = {
        "updated_at": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "taxonomy_version": "1.0",
        "findings": [_entry(category, defects) for category, defects in frequent if len(defects) >= _LEAST_OCCURRENCES],
    }
    write_atomically(generated_file(root, NAME), to_json(content, indent=2) + "\n")


def _tally(root: Path, names: list[str]) -> _Tally:
    """`names` are those of the reports that count, newest first. The defects are in the order of their last report."""
    path = root / FOLDER / _TALLY
    tally = read_record(path, _Tally) or _Tally()
    # Where reports were deleted, a name may have been given out again.
    if names[0] in tally.reports:
        tally = _Tally()
    by_id = {identifier: defect for defect in tally.defects for identifier in defect.ids}
    by_code = defaultdict(list)
    for defect in tally.defects:
        by_code[defect.code].append(defect)
    for name in reversed([name for name in names if name not in tally.reports]):
        for finding in findings_in(root, name):
            if finding.same_as or (finding.id not in by_id and finding.category not in CATEGORIES):
                continue
            if finding.id not in by_id:
                by_id[finding.id] = _defect_of(finding, by_code, tally)
            _note(by_id[finding.id], finding, name)
    age = {name: number for number, name in enumerate(names)}
    counted = sorted((d for d in tally.defects if d.reports[-1] in age), key=lambda d: -age[d.reports[-1]])
    tally = _Tally(names, counted[-_MAX_DEFECTS:])
    write_record(path, tally)
    return tally


def _defect_of(finding: Finding, by_code: dict[str, list[_Defect]], tally: _Tally) -> _Defect:
    """A defect keeps its id while it is open. One that was found afresh is known by its code and its wording."""
    code = digest(finding.path, squeeze(finding.quote or ""))[:16]
    alike = (known for known in by_code[code][-_COMPARED:] if _says_the_same(known, finding))
    if (defect := next(alike, None)) is None:
        defect = _Defect(code=code, category=finding.category or "")
        by_code[code].append(defect)
        tally.defects.append(defect)
    defect.ids.append(finding.id)
    return defect


def _says_the_same(defect: _Defect, finding: Finding) -> bool:
    then = Claim(severity="note", title=defect.title, detail=defect.detail, quote=finding.quote)
    return same_defect(then, Claim(severity="note", title=finding.title, detail=finding.detail, quote=finding.quote))


def _note(defect: _Defect, finding: Finding, report: str) -> None:
    defect.title, defect.detail = one_line(finding.title, 120), one_line(finding.detail, 400)
    defect.place = finding.place if finding.path else ""
    defect.severity = worst(defect.severity, finding.severity)
    defect.is_set_aside = finding.dismissed or (finding.severity == "note" and bool(finding.remark))
    defect.reports = [*defect.reports, report][-_REPORTS_NAMED:]


def _entry(category: str, defects: list[_Defect]) -> dict[str, object]:
    return {
        "category": category,
        "severity": worst(*(defect.severity for defect in defects)),
        "occurrences": len(defects),
        "example_files": list(dict.fromkeys(defect.place for defect in defects if defect.place))[:_EXAMPLES],
        "description": "; ".join(list(dict.fromkeys(defect.title for defect in defects))[:3]),
        "source_reports": sorted({name for defect in defects for name in defect.reports}),
    }


def recurring_patterns(tree: Tree) -> str:
    """The top patterns, one on each line. They are only a hint, so a broken file gives none."""
    try:
        entries = json.loads(read_policy_file(tree, PATH) or b"")["findings"][:_PATTERNS_IN_PROMPT]
        return "\n".join(
            one_line(f"{e['category']}, {e['occurrences']} times: {e['description']}", 400) for e in entries
        )
    except (PolicyError, ValueError, LookupError, TypeError, RecursionError):
        return ""
