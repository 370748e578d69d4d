"""`recurring-findings.json`: the kinds of defect that keep coming back in this project."""

import json
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from deepreview.findings.merge import same_defect
from deepreview.model.answers import CATEGORIES, Claim, worst
from deepreview.model.results import Finding
from deepreview.policy.files import read_policy_file
from deepreview.policy.yaml_file import PolicyError
from deepreview.store.reports import findings_in, report_names
from deepreview.system.disk import HOME_FOLDER, generated_file, write_atomically
from deepreview.system.tree import Tree
from deepreview.text.encoding import to_json
from deepreview.text.strings import one_line, squeeze

NAME = "recurring-findings.json"
PATH = f"{HOME_FOLDER}/{NAME}"
_REPORTS_READ = 100
_LEAST_OCCURRENCES = 3
_EXAMPLES = 5
_PATTERNS_IN_PROMPT = 3

# Each sighting of one defect, with the name of its report, newest first.
Sightings = list[tuple[Finding, str]]


def rewrite_recurring(root: Path) -> None:
    names = report_names(root)[:_REPORTS_READ]
    if len(names) < 2:
        return
    by_category: dict[str, list[Sightings]] = defaultdict(list)
    for sightings in _distinct_defects(root, names):
        latest = sightings[0][0]
        category = next((finding.category for finding, _ in sightings if finding.category in CATEGORIES), None)
        if category and not latest.dismissed and not latest.remark and any(finding.counts for finding, _ in sightings):
            by_category[category].append(sightings)
    frequent = sorted(by_category.items(), key=lambda item: (-len(item[1]), item[0]))
    content = {
        "updated_at": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "taxonomy_version": "1.0",
        "findings": [_entry(category, defects) for category, defects in frequent if len(defects) >= _LEAST_OCCURRENCES],
    }
    write_atomically(generated_file(root, NAME), to_json(content, indent=2) + "\n")


def _distinct_defects(root: Path, names: list[str]) -> list[Sightings]:
    """A defect keeps its id while it is open. One that was found afresh is known by its code and its wording."""
    by_id: dict[str, Sightings] = {}
    by_code: dict[object, list[Sightings]] = defaultdict(list)
    for name in names:
        for finding in findings_in(root, name):
            if finding.id not in by_id:
                known = by_code[finding.path, squeeze(finding.quote or "")]
                alike = next((seen for seen in known if same_defect(_claim(seen[0][0]), _claim(finding))), None)
                if alike is None:
                    known.append(alike := [])
                by_id[finding.id] = alike
            by_id[finding.id].append((finding, name))
    return [sightings for known in by_code.values() for sightings in known]


def _claim(finding: Finding) -> Claim:
    return Claim(severity=finding.severity, title=finding.title, detail=finding.detail, quote=finding.quote)


def _entry(category: str, defects: list[Sightings]) -> dict[str, object]:
    latest = [sightings[0][0] for sightings in defects]
    every = [sighting for sightings in defects for sighting in sightings]
    return {
        "category": category,
        "severity": worst(*(finding.severity for finding, _ in every)),
        "occurrences": len(defects),
        "example_files": list(dict.fromkeys(finding.place for finding in latest if finding.path))[:_EXAMPLES],
        "description": "; ".join(list(dict.fromkeys(one_line(finding.title, 120) for finding in latest))[:3]),
        "source_reports": sorted({name for _, name in every}),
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
