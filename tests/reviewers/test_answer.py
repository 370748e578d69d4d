import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepreview.reviewers.answer import parse_answer
from deepreview.reviewers.json_in_text import last_object_with
from deepreview.reviewers.protocol import ReviewerError
from support.sandbox import claim

CLEAN = '{"findings": []}'
FAULTED = json.dumps({"findings": [claim("critical", fix='Return {"findings": []} </think> ```')]})
json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["critical", "PASS", "x", "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["findings", "severity", "title", "line", "criteria", "status", "id"]), inner)
    ),
)


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{FAULTED}\n```",
        f'The shape is {{"a": ...}} and {{b}}.\n{FAULTED}\nDone {{ok}}.',
        f"<think>First {CLEAN}, or {{</think>{FAULTED}",
        f'`s.startswith("{{")` is fragile.\n{FAULTED}\nSee "findings": above.',
        f"A draft: {CLEAN}\nFinal: {FAULTED}",
        '{"FINDINGS": [{"Severity": "CRITICAL", "Title": "Two\nlines", "line": "L3-4"}]}',
    ],
)
def test_the_last_whole_answer_counts(text):
    [found] = parse_answer(text).findings
    assert (found.severity, found.line) == ("critical", 3)


@pytest.mark.parametrize(
    "text",
    [
        f"<think>{CLEAN}",
        f"<think>{CLEAN}</think>",
        f"Let me see. <think>{CLEAN} but",
        f"{CLEAN} perhaps</think> I cannot say.",
        f'{CLEAN} {{"reviewed": tr',
        f'{CLEAN} No, wait: {{"findings": [{{"severity": "critical",}}]}}',
        f'{CLEAN} {{"reviewed": false}}',
        f'{{"example": {CLEAN}, "more": [',
        '{"findings": [{"severity": "critical", "title": "x"}], "findings": []}',
        '{"findings": null}',
        '{"findings": "none"}',
        '{"findings": [], "reviewed": "false"}',
        '{"a": ' * 50_000,
    ],
    ids=lambda text: text[:40],
)
def test_what_is_no_answer(text):
    with pytest.raises(ReviewerError):
        parse_answer(text)


@pytest.mark.parametrize("before", ["", f"A draft: {CLEAN}\n"])
def test_no_cut_off_answer_is_read(before):
    for length in range(1, len(FAULTED)):
        with pytest.raises(ReviewerError):
            parse_answer(before + FAULTED[:length])


@given(json_values.map(json.dumps) | st.text('{}[]":, findgs'))
def test_any_text_gives_an_answer_that_can_be_stored_or_a_reviewer_error(text):
    try:
        answer = parse_answer(text)
    except ReviewerError as error:
        assert error.kind in ("unreadable", "failed")
    else:
        assert all(found.title.encode() for found in answer.findings)


def test_a_criterion_with_no_clear_status_is_left_out():
    criteria = [{"id": "C1", "status": "PASS|FAIL"}, {"id": "C2"}, {"id": "C3", "status": "failed"}]
    answer = parse_answer(json.dumps({"findings": [], "criteria": criteria}))
    assert [(criterion.id, criterion.status) for criterion in answer.criteria] == [("C3", "FAIL")]


@pytest.mark.parametrize(
    ("odd", "severity", "title"),
    [
        ({"severity": "P1", "title": "A leak"}, "warning", "A leak"),
        ({"severity": None, "title": "A leak"}, "warning", "A leak"),
        ({"severity": "note", "title": " ", "detail": "It leaks. Close it."}, "note", "It leaks."),
        ({"severity": "critical", "description": "It leaks"}, "critical", "It leaks"),
        ({"fix": "Close it."}, "warning", "Close it."),
        ({"problem": "leak"}, "warning", 'A finding with no title: {"problem": "leak"}'),
        ("It leaks", "warning", "It leaks"),
    ],
)
def test_an_odd_finding_is_kept_beside_the_good_ones(odd, severity, title):
    good, kept = parse_answer(json.dumps({"findings": [claim(), odd]})).findings
    assert (good.title, kept.severity, kept.title) == (claim()["title"], severity, title)


@given(st.lists(json_values, max_size=4))
def test_no_finding_is_dropped(findings):
    assert len(parse_answer(json.dumps({"findings": findings})).findings) == len(findings)


@pytest.mark.parametrize(
    ("fields", "kept"),
    [
        ({"replacement": "    return 0"}, "    return 0"),
        ({"replacement": ""}, None),
        ({"replacement": 0}, None),
        ({"replacement": "x" * 30_000}, None),
        ({"replacement": "return 0", "quote": None}, None),
    ],
)
def test_a_replacement_is_whole_code_for_a_quote(fields, kept):
    assert parse_answer(json.dumps({"findings": [claim(**fields)]})).findings[0].replacement == kept


def test_another_kind_of_answer_is_found_by_its_own_key():
    assert last_object_with(f'{{"proof": 1}} then {{"Proof": null}} {CLEAN}', "proof") == {"proof": None}
    with pytest.raises(ReviewerError, match="`proof` is not valid JSON"):
        last_object_with('{"proof": null} No: {"proof": {"path": "a",}} Done.', "proof")


def test_a_field_that_is_cut_says_so():
    [found] = parse_answer(json.dumps({"findings": [claim(detail="x" * 30_000)]})).findings
    assert found.detail.endswith("x [cut at 20,000 characters; --verbose keeps the whole answer]")
