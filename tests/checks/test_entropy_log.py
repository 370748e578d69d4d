import json

from deepreview.checks.entropy_log import append_scan
from deepreview.model.results import Finding

LOG = ".deep-review/entropy-log.jsonl"


def test_each_scan_adds_a_line_that_git_ignores_even_after_a_cut_off_one(repo):
    rules = ("entropy:duplicate", "entropy:naming", "entropy:naming", "general")
    append_scan(repo.root, None, [])
    repo.write({LOG: repo.read(LOG) + '{"version": 1, "time'})
    append_scan(repo.root, "abc", [Finding(rule=rule, path="a.py", severity="note", title="T") for rule in rules])
    first, _, last = repo.read(LOG).splitlines()
    assert json.loads(first)["findings"] == 0
    expected = {"commit": "abc", "duplicates": 1, "naming": 2, "top_files": {"a.py": 3}}
    assert {key: json.loads(last)[key] for key in expected} == expected
    assert repo.git("status", "--porcelain") == ""
