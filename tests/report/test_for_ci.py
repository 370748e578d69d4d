"""sarif, github, gitlab and rdjson: what all four must say, and then each one's own rules."""

import json
import re
from typing import NamedTuple
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepreview.model.change import Scope
from deepreview.model.results import Finding, Result
from deepreview.problems import Problem
from deepreview.report import github, gitlab, rdjson, sarif
from support.sandbox import AVERAGE, claim, rule_yaml

CONTRACT = {".deep-review/contracts/SLICE-001.yaml": "criteria: [{id: C1, description: No scores give zero}]\n"}


class Entry(NamedTuple):
    level: int
    path: str | None
    line: int | None
    text: str
    fingerprint: str | None = None


def read_sarif(output):
    for result in json.loads(output)["runs"][0]["results"]:
        place = result["locations"][0]["physicalLocation"]
        yield Entry(
            ["note", "warning", "error"].index(result["level"]),
            unquote(place["artifactLocation"]["uri"]),
            place["region"]["startLine"],
            result["message"]["text"],
            result["partialFingerprints"]["primaryLocationLineHash"],
        )


def read_gitlab(output):
    for issue in json.loads(output):
        level, place = ["info", "major", "critical"].index(issue["severity"]), issue["location"]
        yield Entry(level, place["path"], place["lines"]["begin"], issue["description"], issue["fingerprint"])


def read_rdjson(output):
    for diagnostic in json.loads(output)["diagnostics"]:
        level, place = ["INFO", "WARNING", "ERROR"].index(diagnostic["severity"]), diagnostic["location"]
        yield Entry(level, place["path"], place["range"]["start"]["line"], diagnostic["message"])


def read_github(output):
    *commands, verdict = output.splitlines()
    assert verdict.startswith("deepreview: ") and "##[" not in output
    for command in commands:
        level, listed, message = re.fullmatch(r"::(\w+) ([^:]*)::(.*)", command).groups()
        properties = {name: unquote(value) for name, value in (pair.split("=", 1) for pair in listed.split(","))}
        assert set(properties) <= {"file", "line", "endLine", "title"}
        line = int(properties["line"]) if "line" in properties else None
        yield Entry(["notice", "warning", "error"].index(level), properties.get("file"), line, unquote(message))


READERS = {"sarif": read_sarif, "github": read_github, "gitlab": read_gitlab, "rdjson": read_rdjson}
WRITERS = {"sarif": sarif, "github": github, "gitlab": gitlab, "rdjson": rdjson}
NOTE, WARNING, ERROR = range(3)
every_format = pytest.mark.parametrize("form", READERS)


def entries(repo, form, reviewer, *arguments):
    return list(READERS[form](repo.run("review", "--reviewer", reviewer.spec, "--format", form, *arguments).stdout))


def result_with(*findings, **fields):
    return Result(verdict="CONCERN", scope=Scope("branch", "clean"), findings=findings, **fields)


@pytest.fixture
def changed(repo):
    repo.write({"stats.py": AVERAGE})
    return repo


@every_format
def test_only_a_finished_clean_review_is_empty(changed, form):
    assert entries(changed, form, changed.reviewer()) == []
    assert "Dry run" in entries(changed, form, changed.reviewer(), "--dry-run")[0].text
    failing = changed.reviewer(script="exit 9")
    for arguments in ([], ["--shard", "1/1"]):
        first = entries(changed, form, failing, *arguments)[0]
        assert first.level == ERROR and "INCOMPLETE" in first.text and "general" in first.text


@every_format
def test_broken_policy_is_told_beside_a_blocking_finding(repo, form):
    repo.land({".deepreview": "style: [\n"})
    repo.write({"stats.py": AVERAGE})
    incomplete, finding, *_ = entries(repo, form, repo.reviewer(claim("critical")))
    assert "INCOMPLETE" in incomplete.text and ".deepreview" in incomplete.text
    assert finding[:3] == (ERROR, "stats.py", 3)


@every_format
def test_policy_edits_come_first_and_a_failed_criterion_is_an_error(repo, form):
    repo.land(CONTRACT)
    repo.write({"stats.py": AVERAGE, ".deepreview": rule_yaml()})
    reviewer = repo.reviewer(criteria=[{"slice": "SLICE-001", "id": "C1", "status": "FAIL", "evidence": "It raises."}])
    edit, criterion = entries(repo, form, reviewer)
    assert edit[:2] == (WARNING, ".deepreview") and "policy" in edit.text
    assert criterion.level == ERROR and "No scores give zero" in criterion.text and "It raises." in criterion.text


@every_format
def test_a_finding_is_on_a_line_only_where_its_code_is(repo, form):
    repo.land({"stats.py": "# Scores.\nassert_loaded()\n" + AVERAGE})
    repo.write({"stats.py": AVERAGE})
    reviewer = repo.reviewer(
        claim(title="Removed", quote="assert_loaded()"),
        claim(title="Invented", quote="no_such_code()", line=2),
        claim("note", title="Nowhere", path=None, quote=None, line=None),
        claim(title="Outside", path="../../elsewhere.py"),
        claim(title="Absolute", path="/srv/elsewhere.py"),
    )
    found = {
        re.search("Removed|Invented|Nowhere|Outside|Absolute", e.text)[0]: e for e in entries(repo, form, reviewer)
    }
    assert len(found) == 5 and {entry.line for entry in found.values()} == {None if form == "github" else 1}
    assert found["Removed"].path == found["Invented"].path == "stats.py" and "line 2 before" in found["Removed"].text
    assert {found[name].path for name in ("Nowhere", "Outside", "Absolute")} == {
        None if form == "github" else "stats.py"
    }
    assert "../../elsewhere.py" in found["Outside"].text and found["Nowhere"].level == NOTE


@every_format
def test_a_dismissed_finding_gives_way_to_its_dismissal(changed, form):
    reviewer = changed.reviewer(claim())
    changed.run("dismiss", changed.review(reviewer)["findings"][0]["id"], "--reason", "Never empty")
    [edit] = entries(changed, form, reviewer)
    assert edit.path == ".deep-review/dismissed.yaml" and "Never empty" in edit.text


@pytest.mark.parametrize("form", ["sarif", "gitlab"])
def test_a_fingerprint_outlives_moved_lines_and_new_words(changed, form):
    reviewer = changed.reviewer(claim())
    [before] = entries(changed, form, reviewer)
    changed.write({"stats.py": "# Scores.\n" + AVERAGE})
    [after] = entries(changed, form, reviewer.answers(claim(title="Crashes with no scores")), "--no-cache")
    assert (after.line, after.fingerprint) == (4, before.fingerprint)


hostile = st.lists(st.sampled_from([*"a:,%\r\n\x1b\u2028\x85é {}", "::error::", "##[", "%0A", "](", "\udcff"])).map(
    "".join
)
findings = st.builds(
    Finding,
    rule=hostile.map("r".__add__),
    path=st.none() | hostile,
    line=st.none() | st.integers(1, 9),
    severity=st.just("warning"),
    title=hostile,
    detail=hostile,
    quote=st.none() | hostile,
)


@every_format
@given(st.lists(findings, max_size=3))
def test_any_text_gives_one_entry_for_each_finding(form, listed):
    output = WRITERS[form].render(result_with(*listed, *listed))
    found = list(READERS[form](output.encode().decode()))
    assert [entry.level for entry in found] == [WARNING] * 2 * len(listed) and all(entry.text for entry in found)
    assert form in ("github", "rdjson") or len({entry.fingerprint for entry in found}) == len(found)


@every_format
def test_an_odd_name_and_a_long_text_arrive(form):
    path = "a b/100%0A,x:y#é.py"
    finding = Finding(rule="r", path=path, line=2, severity="note", title="t" * 9000, detail="d" * 9000)
    [entry] = READERS[form](WRITERS[form].render(result_with(finding)))
    assert entry.path == path and len(entry.text) < 4096


@every_format
def test_a_line_of_a_notebooks_cells_is_not_taken_for_a_line_of_its_file(form):
    finding = Finding(rule="r", path="a.ipynb", line=7, severity="note", title="t")
    [entry] = READERS[form](WRITERS[form].render(result_with(finding)))
    assert entry.line in (None, 1) and "line 7 of the cells" in entry.text


def test_sarif_marks_an_unfinished_run_as_failed():
    for level, successful in (("warning", True), ("error", False)):
        [run] = json.loads(sarif.render(result_with(problems=(Problem(level, "It broke."),))))["runs"]
        [invocation] = run["invocations"]
        assert invocation["executionSuccessful"] is successful and bool(run["results"]) is not successful
        assert invocation["toolExecutionNotifications"][0]["level"] == level


def test_sarif_messages_hold_no_placeholder_link_or_html():
    finding = Finding(rule="r", severity="note", title="`{0}` ![x](y) <b>")
    message = json.loads(sarif.render(result_with(finding)))["runs"][0]["results"][0]["message"]
    assert message["text"].startswith("`{{0}}` ![x] (y) <b>")
    assert message["markdown"].startswith(r"&#123;0&#125; !\[x\](y) &lt;b&gt;")


def test_past_their_limits_sarif_and_the_summary_say_what_is_cut():
    many = result_with(*[Finding(rule="r", severity="note", title="é" * 100)] * (sarif.MAX_RESULTS + 2))
    [run] = json.loads(sarif.render(many))["runs"]
    assert len(run["results"]) == sarif.MAX_RESULTS and "last 2 results" in json.dumps(run["invocations"])
    summary = github.job_summary(many)
    assert len(summary.encode()) < 2**20 and "cut off" in summary.splitlines()[0] and "CONCERN" in summary


def test_the_job_summary_is_added_to_and_its_failure_keeps_the_verdict(changed):
    summary, reviewer = changed.scratch / "summary.md", changed.reviewer(claim())
    summary.write_text("Earlier.\n")
    changed.env["GITHUB_STEP_SUMMARY"] = str(summary)
    changed.review(reviewer)
    entries(changed, "github", reviewer)
    assert summary.read_text().startswith("Earlier.\n# Review") and summary.read_text().count("# Review:") == 1
    changed.env["GITHUB_STEP_SUMMARY"] = str(changed.scratch)
    done = changed.run("review", "--reviewer", reviewer.spec, "--format", "github")
    assert done.returncode == 1 and "job summary could not be written" in done.stderr
