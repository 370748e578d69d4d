"""The soundness promise: an edit to any input of a task changes its id, and nothing else does."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import fields, replace

from deepreview.model.rules import Contract, Criterion, Reference, Rule, Section
from deepreview.tasks.general import general_task
from deepreview.tasks.matching import ID_PATTERN, make_tasks
from support.changes import RULE, change_of, file_change
from support.sandbox import AVERAGE, rule_yaml

contents = st.binary(max_size=12)
names = st.text(min_size=1, max_size=150).filter(lambda name: name.strip(".") and not {"/", "\0"} & set(name))
inputs = st.tuples(names, st.none() | contents, contents, st.text(max_size=5), st.text(max_size=5), names)
EDITS = {
    "name": "other",
    "description": "Other",
    "instructions": "Other",
    "source": "sub/.deepreview",
    "include": ("*",),
    "exclude": ("b",),
    "strategy": "individual",
    "cadence": "pull_request",
    "invalidates_on": "changed_file_set",
    "references": (Reference("guide.md"),),
    "sections": (Section("Inputs", "x"),),
    "agent": {"pi": "other"},
    "precompute": "make",
    "all_changed_filenames": True,
    "unchanged_matching_files": True,
    "instructions_file": "how.md",
    "instructions_digest": "0",
}


def id_of(path, old, new, instructions, focus, name):
    rule = replace(RULE, instructions=instructions, name=name)
    [task] = make_tasks(change_of(file_change(path, old, new)), [rule], focus)
    return task.id


@given(inputs, inputs, st.integers(0, 5))
def test_ids_are_equal_exactly_when_the_inputs_are(first, second, position):
    edited = (*first[:position], second[position], *first[position + 1 :])
    assert re.fullmatch(ID_PATTERN, id_of(*first))
    assert (id_of(*first) == id_of(*edited)) == (first == edited)


def test_every_field_of_a_rule_is_in_the_id_but_its_line():
    change = change_of(file_change("a", None, "x"))
    assert {field.name for field in fields(Rule)} == {*EDITS, "line", "folder"}
    ids = [make_tasks(change, [replace(RULE, **{name: value})])[0].id for name, value in {**EDITS, "line": 9}.items()]
    assert len(set(ids)) == len(ids)
    assert ids[-1] == make_tasks(change, [RULE])[0].id


@given(contents, contents, st.text("abc/", max_size=8))
def test_other_files_and_the_projects_place_change_nothing(content, other, root):
    rule, file = replace(RULE, include=("a",), all_changed_filenames=True), file_change("a", None, content)
    alone = make_tasks(change_of(file), [rule])
    among_others = make_tasks(change_of(file, file_change("b", None, other), root=f"/{root}"), [rule])
    assert [task.id for task in alone] == [task.id for task in among_others]


def test_general_hashes_all_that_it_is_shown():
    file = file_change("a", "x", "y")
    contract = Contract("S", "Title", (Criterion("C1", "Works"),), "c.yaml")
    variants = [
        (change_of(file), [file], [], [], [], ""),
        (change_of(file), [file], [], [], [], "focus"),
        (change_of(file), [file], [Section("Architecture rules", "x")], [], [], ""),
        (change_of(file), [file], [], [contract], [], ""),
        (change_of(file), [file], [], [replace(contract, demanded=True)], [], ""),
        (change_of(file, file_change("a.lock", None, "z")), [file], [], [], [], ""),
    ]
    assert len({general_task(*variant).id for variant in variants}) == len(variants)


@pytest.mark.parametrize(
    ("edit", "ends_the_pass"),
    [
        ({"peer.py": "peer = 2\n"}, True),
        ({"new_peer.py": "peer = 1\n"}, True),
        ({"notes.txt": "unrelated\n"}, False),
        ({".deep-review/dismissed.yaml": "version: 1\n"}, False),
    ],
)
def test_unchanged_matching_files_are_inputs(repo, edit, ends_the_pass):
    rules = rule_yaml(include=["*.py", "**/*.yaml"], additional_context={"unchanged_matching_files": True})
    repo.land({".deepreview": rules, "peer.py": "peer = 1\n", "a.py": AVERAGE})
    repo.run("pass", repo.json("plan", "a.py")["tasks"][0]["id"])
    repo.write({**edit, ".deepreview": "# A comment moves the rule down.\n" + rules})
    uncommitted = repo.json("plan", "a.py")["tasks"]
    repo.commit()
    assert bool(uncommitted) == ends_the_pass
    assert repo.json("plan", "a.py")["tasks"] == uncommitted
