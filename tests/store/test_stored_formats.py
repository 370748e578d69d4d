"""What an earlier release stored must open whole. The samples in version_1/ are never regenerated."""

import shutil
from pathlib import Path

from deepreview.model.answers import Answer
from deepreview.store.records import read_record
from support.sandbox import AVERAGE, rule_yaml

SAMPLES = Path(__file__).parent / "version_1"


def test_an_answer_of_version_1(tmp_path):
    [sample] = (SAMPLES / "cache/answers").iterdir()
    answer = read_record(shutil.copy(sample, tmp_path), Answer)
    assert [(claim.severity, claim.line) for claim in answer.findings] == [("critical", 3), ("warning", 2)]


def test_a_pass_open_findings_a_dismissal_and_a_report_of_version_1(repo):
    repo.land({".deepreview": rule_yaml()})
    shutil.copytree(SAMPLES / "cache", repo.root / ".git/deepreview", ignore=shutil.ignore_patterns("answers"))
    repo.write({"stats.py": AVERAGE, "other.py": "a = 1\n", "../answer": '{"findings": []}'})
    repo.write({".deep-review/dismissed.yaml": (SAMPLES / "dismissed.yaml").read_bytes()})
    assert [task["files"] for task in repo.json("plan")["tasks"]] == [["stats.py"]]

    findings = repo.review("--reviewer", "command:cat ../answer", "--rule", "general")["findings"]
    assert [(finding["status"], finding["dismissed"]) for finding in findings] == [("open", False), ("open", True)]

    shutil.rmtree(repo.root / ".deep-review/reports")
    repo.write({".deep-review/reports/2026-01-02-review.md": ""})
    shutil.copy(SAMPLES / "report.json", repo.root / ".deep-review/reports/2026-01-02-review.json")
    assert repo.run("dismiss", findings[0]["id"], "--reason", "Never empty.").returncode == 0
