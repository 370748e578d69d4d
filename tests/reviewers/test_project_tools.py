import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from deepreview.reviewers import project_tools
from deepreview.reviewers.project_tools import MAX_RESULT_CHARACTERS, use_tool


@pytest.fixture
def use(ask):
    return lambda name, **arguments: use_tool(ask.tree, name, json.dumps(arguments))


def test_a_file_is_read_from_any_line(use, project):
    assert use("read_file", path="./stats.py", first_line="3") == "3\t    return total / len(scores)"
    assert use("read_file", path=str(project.root / "stats.py")).startswith("1\tdef average")


@pytest.mark.parametrize("glob", [None, "*.py", "app", "app/**/*.py"])
def test_a_search_names_file_and_line(use, secrets, glob):
    assert use("search", pattern="VISI+BLE", glob=glob) == "app/[id] (new)/page.py:1: VISIBLE = 1"


def test_secrets_ignored_files_and_links_cannot_be_read(use, secrets, project):
    for path in [*secrets, str(project.scratch / "outside.txt")]:
        assert use("read_file", path=path).startswith("Error")
    assert use("search", pattern="HIDDEN") == "Nothing."
    assert ".env" not in use("list_files")


def test_a_listed_folder_that_became_a_link_is_not_followed(use, project):
    project.commit({"docs/notes.txt": "Notes.\n"})
    moved = (project.root / "docs").rename(project.scratch / "elsewhere")
    (moved / "notes.txt").write_text("HIDDEN\n")
    (project.root / "docs").symlink_to(moved)
    assert use("read_file", path="docs/notes.txt").startswith("Error")
    assert use("search", pattern="HIDDEN") == "Nothing."


def test_a_long_result_says_that_it_is_not_whole(use, project):
    project.write({"long.txt": "y" * 100_000 + "\n" + "line\n" * 100_000})
    for result in (use("read_file", path="long.txt"), use("search", pattern="y|line", glob="long.txt")):
        assert len(result) < MAX_RESULT_CHARACTERS + 100
        assert "[line cut]" in result
        assert "There is more" in result


def test_a_runaway_pattern_is_stopped(use, project, monkeypatch):
    monkeypatch.setattr(project_tools, "SEARCH_SECONDS", 0.2)
    project.write({"trap.txt": "a" * 80 + "!\n"})
    assert "not complete" in use("search", pattern="(a|aa)+$", glob="trap.txt")
    assert use("search", pattern="((a{999}){999}){999}").startswith("Error")


def test_any_call_gets_a_result_and_no_secret(ask, secrets):
    tree = ask.tree
    texts = st.lists(st.sampled_from([*secrets, *"./*()[]{}\\+?\0|", "..", "app"]), max_size=5).map("".join)
    values = texts | st.integers() | st.none()
    arguments = st.dictionaries(st.sampled_from(["path", "pattern", "glob", "first_line"]), values).map(json.dumps)

    @settings(max_examples=300, suppress_health_check=[HealthCheck.too_slow])
    @given(st.sampled_from(["read_file", "search", "list_files", "write"]), arguments | st.text())
    def check(name, written):
        result = use_tool(tree, name, written)
        assert result
        assert "HIDDEN" not in result

    check()
