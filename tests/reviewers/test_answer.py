import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepreview.reviewers.answer import parse_answer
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
        '{"findings": [{"severity": "grave", "title": "x"}]}',
        '{"findings": [{"severity": "note"}]}',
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
