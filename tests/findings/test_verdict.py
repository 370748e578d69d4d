import pytest

from support.sandbox import AVERAGE, claim, rule_yaml

QUOTE = "return total / len(scores)"


@pytest.fixture
def change(repo):
    repo.write({"stats.py": AVERAGE})
    return repo


def panel(repo, *severities):
    return [repo.reviewer(*([claim(severity)] if severity else [])) for severity in severities]


@pytest.mark.parametrize(
    ("severities", "verdict", "status", "merged"),
    [
        ((None, None), "APPROVE", 0, []),
        (("warning", None), "CONCERN", 0, [("warning", "low")]),
        (("warning", "note"), "CONCERN", 0, [("warning", "high")]),
        (("warning", "warning"), "REQUEST_CHANGES", 1, [("warning", "high")]),
        (("note", "critical", None), "REQUEST_CHANGES", 1, [("critical", "medium")]),
    ],
)
def test_from_severities_to_a_verdict(change, severities, verdict, status, merged):
    result = change.review(*panel(change, *severities))
    assert (result["verdict"], result["exit"]) == (verdict, status)
    assert [(finding["severity"], finding["confidence"]) for finding in result["findings"]] == merged


def test_fail_on_concern(change):
    result = change.review(*panel(change, "warning", None), "--fail-on", "concern")
    assert (result["verdict"], result["exit"]) == ("CONCERN", 1)


def test_a_blocking_finding_outranks_an_unfinished_task(change):
    change.write({".deepreview": rule_yaml()})
    reviewer = change.reviewer(
        claim("critical"), script='grep -q "Look closely" "$PROMPT" && ! grep -q general "$PROMPT" && exit 1'
    )
    result = change.review(reviewer)
    assert (result["verdict"], result["reviewers"][0]["status"]) == ("REQUEST_CHANGES", "partial")


def test_an_unfound_quote_blocks_only_when_two_reviewers_report_it(change):
    first, second = (change.reviewer(claim("critical", quote="total // count")) for _ in range(2))
    assert change.review(first)["verdict"] == "CONCERN"
    assert change.review(first, second)["verdict"] == "REQUEST_CHANGES"


def test_one_reviewer_named_twice_is_one_opinion(change):
    reviewer = change.reviewer(claim("critical", quote="total // count"))
    result = change.review(reviewer, reviewer)
    assert (result["verdict"], len(result["reviewers"])) == ("CONCERN", 1)


@pytest.mark.parametrize(
    ("fix", "severity"),
    [
        (QUOTE, "note"),
        (f"```python\n    {QUOTE}\n```", "note"),
        (f"        {QUOTE}", "critical"),
        ("return total", "critical"),
        (f"if scores:\n    {QUOTE}", "critical"),
    ],
)
def test_a_fix_that_is_the_code_already_there_makes_a_note(change, fix, severity):
    [finding] = change.review(change.reviewer(claim("critical", fix=fix)))["findings"]
    assert finding["severity"] == severity


def test_the_same_words_at_two_places_are_two_findings_with_two_ids(repo):
    repo.write({"stats.py": AVERAGE + "\n" * 30 + AVERAGE})
    findings = repo.review(repo.reviewer(claim(), claim(line=36)))["findings"]
    assert ([finding["line"] for finding in findings], len({finding["id"] for finding in findings})) == ([3, 36], 2)
