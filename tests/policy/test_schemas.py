import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepreview.policy.schemas import ADDED_FOLDERS, load_schemas
from deepreview.text.globs import Globs
from support.schemas import named, tree_of

REQUIREMENT = "requirements: {a: It MUST hold.}\n"


@pytest.fixture(autouse=True)
def no_added_folders(monkeypatch):
    monkeypatch.delenv(ADDED_FOLDERS, raising=False)


def load(folder, files, changed=None):
    folder.write(files)
    return load_schemas(tree_of(folder.root), changed)


def test_a_named_schema_becomes_a_rule_with_its_references_and_examples(folder):
    definition = """\
summary: Service settings.
instructions: Think of operators.
matchers: conf/*.yml
requirements:
  no: It MUST name a port.
references:
  - {path: guide.md, description: The guide}
  - https://example.invalid/spec
examples: [{path: ../../../good.yml, description: A good one}]
"""
    loaded = load(folder, {named("config"): definition, ".deepwork/schemas/config/guide.md": "Ports are numbers."})
    [rule] = loaded.rules
    assert (rule.name, rule.strategy, rule.include, rule.line) == (
        "config DeepSchema Compliance",
        "individual",
        ("conf/*.yml",),
        4,
    )
    for words in ("Service settings.", "Think of operators.", "- no: It MUST name a port."):
        assert words in rule.instructions
    assert [reference.text for reference in rule.references] == ["Ports are numbers.", None]
    assert rule.sections[0].text == "- good.yml: A good one"
    assert not loaded.problems


def test_a_schema_without_requirements_or_matchers_makes_no_rule(folder):
    loaded = load(folder, {named("empty"): "# Nothing yet.\n", named("abstract"): REQUIREMENT})
    assert ([schema.name for schema in loaded.schemas], loaded.rules) == (["abstract", "empty"], ())


def test_inheritance(folder):
    loaded = load(
        folder,
        {
            named("root"): "requirements: {a: old, b: kept}\nverification_bash_command: one\njson_schema_path: s.json",
            ".deepwork/schemas/root/s.json": "{}",
            named("left"): "parent_deep_schemas: root",
            named("right"): "parent_deep_schemas: root\nverification_bash_command: [two]",
            "x/.deepschema.a.yml.yml": "parent_deep_schemas: [left, right]\nrequirements: {a: new}",
        },
    )
    child = loaded.schemas[-1]
    assert (child.requirements, child.commands) == ({"a": "new", "b": "kept"}, ("one", "two"))
    assert [schema.path for schema in child.json_schemas] == [".deepwork/schemas/root/s.json"]


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        ("parent_deep_schemas: [god]", "Unknown parent schema 'god'. Did you mean 'good'?"),
        ("parent_deep_schemas: [bad]", "cycle: bad -> bad"),
        ("requirement: {}", "Did you mean 'requirements'?"),
        ("json_schema_path: gone.json", "does not exist"),
        ("json_schema_path: https://example.invalid/s.json", "never fetched"),
        ("json_schema_path: ../../../../s.json", "out of the project"),
        ("references: [{path: ../../../../x}]", "out of the project"),
        ("examples: [{path: ../../../../x}]", "outside the project"),
        ('verification_bash_command: ! grep é "$1"', "drops the '!'"),
        ("requirements: [a, b]", "must be a mapping"),
    ],
)
def test_a_broken_named_schema_is_an_error_and_the_others_load(folder, definition, cause):
    loaded = load(folder, {named("bad"): f"summary: x\n{definition}\n", named("good"): ""}, changed=[])
    [problem] = loaded.problems
    assert (problem.level, problem.path, problem.line) == ("error", named("bad"), 2)
    assert cause in problem.message
    assert [schema.name for schema in loaded.schemas] == ["good"]


def test_no_schema_on_a_cycle_loads(folder):
    loaded = load(folder, {named("a"): "parent_deep_schemas: b", named("b"): "parent_deep_schemas: a"})
    assert not loaded.schemas
    assert "a -> b -> a" in loaded.problems[0].message


def test_a_very_long_chain_of_parents_is_refused(folder):
    loaded = load(folder, {named(f"s{n}"): f"parent_deep_schemas: s{n + 1}" for n in range(600)})
    assert "over 50 long" in loaded.problems[0].message


@pytest.mark.parametrize(
    ("changed", "level"),
    [(None, "error"), (["d/a.md"], "error"), (["d/.deepschema.a.md.yml"], "error"), (["d/b.md"], "warning")],
)
def test_a_broken_anonymous_schema_is_an_error_only_where_it_matters(folder, changed, level):
    [problem] = load(folder, {"d/.deepschema.a.md.yml": "requirements: ["}, changed).problems
    assert problem.level == level


@given(name=st.text("ab*?[]{},!-\\ .^(|", min_size=1, max_size=6).filter(lambda name: name.strip(". ")))
def test_an_anonymous_schema_matches_its_own_file_and_no_other(tmp_path_factory, name):
    root = tmp_path_factory.mktemp("project")
    (root / "[d]").mkdir()
    (root / f"[d]/.deepschema.{name}.yml").write_text(REQUIREMENT)
    [rule] = load_schemas(tree_of(root), None).rules
    candidates = {f"[d]/{name}", "[d]/a", "[d]/b", "[d]/ab", f"d/{name}", f"[d]/x/{name}"}
    assert Globs(rule.include, folder=rule.folder).filter(candidates) == [f"[d]/{name}"]


def test_the_first_of_a_name_wins_and_no_rule_holds_an_absolute_path(folder, monkeypatch):
    shared = f"matchers: '*'\n{REQUIREMENT}references: [guide.md]\nexamples: [guide.md]\n"
    for place, name in [("one", "own"), ("one", "shared"), ("two", "shared")]:
        folder.write({f"../{place}/{name}/deepschema.yml": shared, f"../{place}/{name}/guide.md": place})
    monkeypatch.setenv(ADDED_FOLDERS, os.pathsep.join([str(folder.scratch / "one"), "../two", "gone"]))
    loaded = load(folder, {named("own"): "summary: ours"})
    [rule] = loaded.rules
    assert (loaded.schemas[0].summary, rule.references[0].text) == ("ours", "one")
    assert str(folder.scratch) not in repr(rule)
    assert [problem.level for problem in loaded.problems] == ["warning"]


def test_a_broken_schema_is_not_replaced_by_a_later_one_of_its_name(folder, monkeypatch):
    folder.write({"../more/config/deepschema.yml": ""})
    monkeypatch.setenv(ADDED_FOLDERS, "../more")
    assert not load(folder, {named("config"): "["}).schemas
