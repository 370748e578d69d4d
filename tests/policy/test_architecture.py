import pytest

from deepreview.policy.architecture import ARCHITECTURE_PATH, Architecture, load_architecture
from deepreview.system.tree import Tree


@pytest.fixture
def load(folder):
    def run(content):
        folder.write({ARCHITECTURE_PATH: content})
        return load_architecture(Tree(folder.root, {ARCHITECTURE_PATH: ""}))

    return run


def test_no_file_means_no_rules(folder):
    assert load_architecture(Tree(folder.root, {})) == (Architecture(), [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unknown_keys_are_kept_for_reviewers(load, encoding):
    text = "architecture:\n  layers: [web, no]\nstyle: {naming: Snake Case, tone: calm}\nteam: café\n"
    assert load(text.replace("\n", "\r\n").encode(encoding)) == (
        Architecture(text=text, layers=("web", "no"), naming="snake_case"),
        [],
    )


def test_a_bad_section_does_not_stop_the_others(load):
    architecture, [problem] = load("architecture: {layers: [a, b]}\nstyle:\n  max_file_lines: many\n")
    assert architecture.layers == ("a", "b") and (problem.level, problem.line) == ("error", 3)


@pytest.mark.parametrize(
    ("text", "level", "words"),
    [
        ("style: [\n", "error", "Not valid YAML"),
        ("- a\n", "error", "mapping"),
        ("style: {max_file_line: 3}\n", "warning", "Did you mean 'max_file_lines'"),
        ("style: {naming: whatever fits}\n", "warning", "left to the reviewers"),
        ("architecture: {layers: [a], direction: top-dwn}\n", "warning", "Did you mean 'top-down'"),
    ],
)
def test_problems_name_their_cause(load, text, level, words):
    _, [problem] = load(text)
    assert problem.level == level and words in problem.message
