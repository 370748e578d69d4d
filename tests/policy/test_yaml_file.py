from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepreview.policy.deepreview_file import RuleDefinition
from deepreview.policy.shapes import decode
from deepreview.policy.yaml_file import PolicyError, parse_yaml

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 150))


def load(text, shape=Any):
    return decode(parse_yaml(text.encode(), "f.yml"), shape)


def test_anchors_merge_keys_and_names_that_look_like_switches():
    text = "\ufeffbase: &b {a: 1, on: no}\r\nmore:\r\n  <<: *b\r\n  a: true\r\n"
    assert load(text)["more"] == {"a": True, "on": "no"}


def test_the_wanted_type_decides_how_a_word_is_read():
    assert load("[no, 1.10, 007]", list[str]) == ["no", "1.10", "007"]
    assert load("[no, Yes]", list[bool]) == [False, True]
    assert load("alone", list[str]) == ["alone"]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a: 1\nb: 2\na: 3\n", 3, "repeated"),
        ("a:\n\tb: 1\n", 2, "tab"),
        ("a:\n  - *.py\n", 2, "quotes"),
        ("a: b\nc: Check this: that\n", 2, "quotes"),
        ("a: 1\n---\nb: 2\n", 2, "single document"),
        ("a:\n  - ! grep secret\n", 2, "drops the '!'"),
        ("```yaml\na: 1\n```\n", 1, "code fence"),
        ("a:\u00a01\nb: 2\n", 2, "line 1 holds a no-break space"),
        ("a: &a [*a]\n", 1, "deep"),
        ("[" * 200_000, 1, "deep"),
        (CHAIN, 99, "deep"),
        ("- " * 200_000 + "x", 1, "deep"),
        (BOMB, 19, "aliases"),
        ("a: " + "x" * 1_000_000, 1, "1 MB"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_fault_names_its_line_and_cause(text, line, cause):
    with pytest.raises(PolicyError, match=cause) as caught:
        load(text)
    assert caught.value.line == line


pieces = ["description", "match", "include", "review", ": ", "\n", "  ", "- ", "&a ", "*a", "<<", "[", "]", "{", "}"]


@given(st.lists(st.sampled_from([*pieces, "!!int ", "0x_", "? ", "|", "'", "\0"]), max_size=20).map("".join))
def test_any_text_loads_or_is_a_policy_error(text):
    for shape in (Any, RuleDefinition):
        try:
            load(text, shape)
        except PolicyError as error:
            assert error.line >= 1
