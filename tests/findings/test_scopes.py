"""What a reviewer reports in a run counts in that run, whatever the scope and wherever it points."""

import pytest

from support.sandbox import AVERAGE, GUARDED_AVERAGE, claim

ON_MAIN = {"first.py": "def first(values):\n    return values[0]\n"}
ON_THE_BRANCH = {"stats.py": GUARDED_AVERAGE, "report.py": "def report(rows):\n    return str(average(rows))\n"}
CLAIMS = {
    "A line that stayed": {},
    "What was removed": {"line": 2, "quote": "if not scores:"},
    "Earlier work elsewhere": {"path": "report.py", "line": 2, "quote": "return str(average(rows))"},
    "Code of main": {"path": "first.py", "line": 2, "quote": "return values[0]"},
    "The whole file": {"line": None, "quote": None},
    "No place": {"path": None, "line": None, "quote": None},
}
EDITS = {
    "a deletion": {"stats.py": AVERAGE},
    "a short line": {"stats.py": GUARDED_AVERAGE.replace("return 0", "pass")},
    "two files": {"stats.py": AVERAGE, "limits.py": "LIMIT = 9\n"},
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("scope", ["--scope=pending", "--scope=staged", "--base=HEAD~1", "--commits=HEAD"])
def test_no_finding_falls_outside_the_scope_that_it_was_reported_in(repo, scope, edit):
    repo.land(ON_MAIN)
    repo.commit(ON_THE_BRANCH)
    repo.write(EDITS[edit])
    repo.git("add", "--all")
    if "HEAD" in scope:
        repo.commit()
    claims = [claim("critical", title=title, detail="", **place) for title, place in CLAIMS.items()]
    reviewer = repo.reviewer(*claims, resolved=[])
    for calls in (1, 0):
        result = repo.review(reviewer, scope)
        assert {finding["title"] for finding in result["findings"]} == set(CLAIMS)
        assert (result["open_elsewhere"], result["usage"]["calls"]) == (0, calls)
