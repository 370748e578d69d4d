import json

import jsonschema_rs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepreview.policy.published import FILES, published_schema
from deepreview.policy.shapes import decode
from deepreview.policy.yaml_file import PolicyError, parse_yaml
from support.sandbox import CHECKOUT, rule_yaml
from support.workflows import CLEAR, job, step

SAMPLES = {
    "deepreview": rule_yaml(instructions={"file": "how.md"}, reference_files=["a", {"path": "b"}], agent={"pi": "x"}),
    "deepschema": "{matchers: ['*'], requirements: {a: b}, references: [{path: a}], verification_bash_command: [x]}",
    "job": next(iter(job(step("a", outputs={"page": {"required": False, "review": CLEAR}})).values())),
    "config": "{reviewers: [claude], jobs: 2, timeout: 1.5, exclude: ['*'], app_qa: {on: true}}",
    "contract": "{slice: S, status: active, criteria: [{id: C1, description: d, status: null, prerequisites: []}]}",
    "dismissed": "{version: 1, dismissed: [{reason: r, rule: general, severity: note, title: t, line: 3}]}",
    "rules": "{architecture: {layers: [a, b]}, style: {max_file_lines: 300, logging: structured}}",
    "fitness": "{version: 1, rules: [{id: a, type: file-metric, severity: required, max: 3, include: ['*']}]}",
}
VALIDATORS = {name: jsonschema_rs.validator_for(published_schema(name)) for name in FILES}


def data_of(text):
    return parse_yaml(text.encode(), "sample").plain()


def places(data, keys=()):
    children = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    for key, child in children:
        yield (*keys, key)
        yield from places(child, (*keys, key))


def loads(name, data):
    try:
        decode(parse_yaml(json.dumps(data).encode(), "sample"), FILES[name][1])
    except PolicyError:
        return False
    return True


@pytest.mark.parametrize("name", FILES)
def test_the_committed_copy_is_current(name):
    committed = json.loads((CHECKOUT / f"schemas/{name}.json").read_text())
    assert committed == published_schema(name), f"Run: deepreview schema {name} > schemas/{name}.json"


@pytest.mark.parametrize("name", FILES)
def test_a_sample_loads_and_is_valid(name):
    assert loads(name, data_of(SAMPLES[name]))
    VALIDATORS[name].validate(data_of(SAMPLES[name]))


@pytest.mark.parametrize("name", FILES)
@given(choices=st.data())
def test_what_loads_is_valid(name, choices):
    data = holder = data_of(SAMPLES[name])
    *above, last = choices.draw(st.sampled_from(list(places(data))))
    for key in above:
        holder = holder[key]
    old = holder[last]
    lone = old[0] if isinstance(old, list) and old else old
    holder[last] = choices.draw(st.sampled_from([None, 7, "7", True, "No", [], {}, [old], lone, str(old).upper()]))
    if loads(name, data):
        VALIDATORS[name].validate(data)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("deepreview", rule_yaml(strategy="alone")),
        ("deepreview", rule_yaml(review_depth="lightweight")),
        ("deepreview", "style: {description: d}"),
        ("deepschema", "requirement: {}"),
        ("job", "{name: a, version: 1, workflows: {}}"),
        ("config", "jobs: 0"),
        ("config", "jobs: many"),
        ("fitness", "rules: [{id: a, type: t, severity: fatal}]"),
    ],
)
def test_a_mistake_is_invalid(name, text):
    assert not VALIDATORS[name].is_valid(data_of(text))
