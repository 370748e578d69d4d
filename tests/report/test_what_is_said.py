"""What each format tells the author, and in which order."""

import json
from importlib import import_module

import msgspec
import pytest
from msgspec.structs import replace

from deepreview.model.change import Scope
from deepreview.model.proof import Proof
from deepreview.model.results import Estimate, Finding, Report, ResolvedFinding, Result, ReviewerResult, TaskResult
from deepreview.report.proofs import showing_lines
from support.sandbox import AVERAGE, claim

every_format = pytest.mark.parametrize("form", ["text", "markdown", "sarif", "github", "gitlab", "rdjson"])
for_people = pytest.mark.parametrize("form", ["text", "markdown"])
TASK = TaskResult(id="t", rule="general", files=("a.py",), status="failed")
PROOF = Proof(status="proven", control="fix", on_base="passes", output="noise\n" * 9 + "KeyError 7", symptom="Key")


def found(title, **fields):
    reports = (Report("claude", "standard", title, "warning"),)
    finding = Finding(id=title.lower(), rule="general", path="a.py", severity="warning", title=title, reports=reports)
    return replace(finding, **fields)


def shown(form, *findings, **fields):
    result = Result(verdict="CONCERN", scope=Scope("branch", "clean"), findings=findings, tasks=(TASK,), **fields)
    return import_module(f"deepreview.report.{form}").render(result)


def in_order(output, *marks):
    positions = [output.index(mark) for mark in marks]
    return positions == sorted(positions)


@every_format
def test_proven_findings_lead_and_then_those_that_block(form):
    output = shown(
        form,
        found("Doubted", severity="critical"),
        found("Agreed", blocking=True),
        found("Older", proof=replace(PROOF, on_base="fails")),
        found("Regression", proof=PROOF),
    )
    assert in_order(output, "Regression", "this change broke it", "Older", "it was broken before", "Agreed", "Doubted")
    assert "KeyError 7" in output and output.count("noise") <= 12 and "deepreview proof regression" in output
    assert "does not show that the behaviour is unwanted" in output


@every_format
def test_a_proof_that_failed_claims_nothing(form):
    output = shown(form, found("Doubted", proof=Proof(status="inconclusive", reason="It timed out.")))
    assert "Not proven: It timed out" in output and "deepreview proof" not in output


def test_the_lines_that_show_a_proof_are_those_of_its_symptom():
    output = "raise KeyError(name)\n" + "before\n" * 20 + "x" * 900 + "KeyError: a\n" + "after\n" * 20
    lines = showing_lines(replace(PROOF, output=output))
    assert len(lines) == 5 and lines[3].endswith("KeyError: a") and len(lines[3]) < 210


@every_format
def test_a_defect_under_two_rules_is_shown_once_with_both_names(form):
    output = shown(form, found("Worst"), found("Copy", rule="style", same_as="worst", reports=()))
    assert "general, style" in output and "Copy" not in output


@every_format
@pytest.mark.parametrize("original", [[], [found("Worst", dismissed=True)]])
def test_a_copy_that_counts_is_never_hidden(form, original):
    assert "Copy" in shown(form, *original, found("Copy", rule="style", same_as="worst"))


@for_people
def test_new_open_and_resolved_findings_are_told_apart(form):
    gone = ResolvedFinding("1", "general", "a.py", "Mended", "A guard was added.")
    findings = (found("Old", status="open", blocking=True), found("Fresh"), found("Copy", same_as="fresh"))
    output = shown(form, *findings, resolved=(gone, replace(gone, id="2", rule="style")))
    assert "1 new, 1 still open, 1 resolved" in output and output.count("Mended") == 1
    assert in_order(output, "Blocking", "Old", "Not blocking", "Fresh", "Resolved", "A guard was added.")


@every_format
def test_what_a_run_did_not_cover_is_said(form):
    output = shown(form, open_elsewhere=2, commits_not_covered=3)
    assert "Not covered" in output and "2 open findings" in output and "3 commits" in output


@for_people
def test_each_reviewer_has_its_destination_and_what_it_was_shown(form):
    reviewer = ReviewerResult(name="m", stance="standard", status="done", destination="llm.test", shown="Saw 1 file.")
    assert in_order(shown(form, reviewers=(reviewer,)), "llm.test", "Saw 1 file.")


@for_people
def test_a_dry_run_shows_where_the_characters_go(form):
    output = shown(form, estimate=Estimate(1, 1000, {"instructions": 1000, "related code": 0, "edits": 3000}))
    assert in_order(output, "edits", "3,000", "75%", "instructions", "25%") and "related code" not in output


@pytest.mark.parametrize(
    ("quote", "replacement", "suggested"),
    [
        ("len(scores)", "(len(scores) or 1)", "    return total / (len(scores) or 1)"),
        ("return total / len(scores)", "return 0", "    return 0"),
        ("return total / len(scores)", "    return 0", "    return 0"),
        ("    return total / len(scores)", "    a = 0\n    return a", "    a = 0\n    return a"),
        ("total = sum(scores)\n    return total / len(scores)", "a = 0\n    return a", "    a = 0\n    return a"),
        ("return total / len(scores)", "a = 0\nreturn a", None),
        ("    return total / len(scores)", "return 0", None),
        ("return total/len(scores)", "return 0", None),
    ],
)
def test_a_replacement_is_suggested_only_where_its_lines_are_certain(repo, quote, replacement, suggested):
    repo.write({"stats.py": AVERAGE})
    [finding] = msgspec.convert(repo.review(repo.reviewer(claim(quote=quote)))["findings"], list[Finding])
    [diagnostic] = json.loads(shown("rdjson", replace(finding, replacement=replacement)))["diagnostics"]
    expected = [{"range": diagnostic["location"]["range"], "text": suggested}] if suggested else None
    assert diagnostic.get("suggestions") == expected and "In place of the quoted code" in diagnostic["message"]


def test_the_terminal_ends_with_the_verdict_and_the_next_command(repo):
    repo.write({"stats.py": AVERAGE})
    spec = repo.reviewer(claim("critical")).spec
    *_, verdict, again, dismiss = repo.run("review", "--no-cache", "--reviewer", spec).stdout.splitlines()
    assert verdict.startswith("REQUEST_CHANGES: ") and again.endswith(f"`deepreview review --reviewer '{spec}'`")
    assert repo.run(*dismiss.split("`")[1].split()[1:]).returncode == 0
    assert "deepreview doctor" in repo.run("review", "--reviewer", repo.reviewer(script="exit 9").spec).stdout
    assert "deepreview submit general" in repo.run("review", "--reviewer", "host").stdout.splitlines()[-2]


def test_a_check_of_the_whole_project_shows_the_worst_few_and_how_to_see_the_rest(repo):
    repo.land(
        {
            ".deep-review/rules.yaml": "style: {max_file_lines: 5}\n",
            **{f"f{n}.py": "a = 1\n" * n for n in range(10, 20)},
        }
    )
    brief = repo.run("check", "--all").stdout
    assert "10 warnings (none blocking)" in brief and brief.count("WARNING") == 3
    command = brief.partition("7 more. To see all: deepreview ")[2].splitlines()[0]
    assert repo.run(*command.split()).stdout.count("WARNING") == 10
    assert repo.run("check", "--all", "--format", "markdown").stdout.count("id `") == 10


@for_people
def test_the_largest_of_a_rules_findings_is_its_worst(form):
    findings = [found(f"Size{size}", size=size, reports=()) for size in (1, 3, 2)]
    assert in_order(shown(form, *findings, whole_project=True), "Size3", "Size2", "Size1")
