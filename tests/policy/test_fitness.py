import json

import pytest

from deepreview.policy.fitness import FITNESS_PATH, load_fitness
from deepreview.system.tree import Tree

GOOD = {"id": "good", "type": "forbidden-pattern", "severity": "required", "pattern": "//😀,]", "include": "src/**"}
CLEAN = json.dumps({"version": 1, "rules": [GOOD]}, indent="\t")


@pytest.fixture
def load(folder):
    def run(content):
        folder.write({FITNESS_PATH: content})
        return load_fitness(Tree(folder.root, {FITNESS_PATH: ""}))

    return run


@pytest.mark.parametrize(
    "content",
    [CLEAN, f"\ufeff\t{CLEAN}".replace("\n", "\r\n"), CLEAN.encode("utf-16"), CLEAN.replace("\t}", "\t}, // last")],
)
def test_the_file_loads_as_people_save_it(load, content):
    fitness, problems = load(content)
    [rule] = fitness.rules
    assert (rule.pattern, rule.include, rule.required, rule.line, problems) == ("//😀,]", ("src/**",), True, 4, [])


@pytest.mark.parametrize(
    ("fields", "level", "words"),
    [
        ({"type": "coverage"}, "warning", "left to the reviewers"),
        ({"type": "dependency", "check": "circuler"}, "error", "Did you mean 'circular'"),
        ({"type": "file-metric", "check": "line-count"}, "error", "needs the key 'max'"),
        ({"severity": "requierd"}, "error", "Did you mean 'required'"),
        ({"pattern": "("}, "error", "not a regular expression"),
        ({"pattern": "\bword"}, "error", "backspace"),
        ({"pattern": "((a{999}){999}){999}"}, "error", "repeats multiply"),
        ({"id": "good"}, "error", "is repeated"),
    ],
)
def test_one_bad_rule_does_not_stop_the_others(load, fields, level, words):
    lines = json.dumps(GOOD), json.dumps({**GOOD, "id": "bad", **fields})
    fitness, [problem] = load('{"rules": [\n' + ",\n".join(lines) + "]}")
    assert [rule.id for rule in fitness.rules] == ["good"]
    assert (problem.level, problem.line) == (level, 3) and words in problem.message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN[:-9], "Not valid JSON"),
        (r'{"rules": [{"pattern": "a\.b"}]}', "backslash twice"),
        ('{"version": 2, "rules": []}', "only version 1"),
        ('{"rule": []}', "needs the key 'rules'"),
        ('{"rules": [], "rules": []}', "repeated"),
        ("[" * 500_000, "nested too deep"),
    ],
    ids=range(6),
)
def test_a_broken_file_is_an_error(load, text, words):
    fitness, [problem] = load(text)
    assert fitness.rules == () and problem.level == "error" and words in problem.message
