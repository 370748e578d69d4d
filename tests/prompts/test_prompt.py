import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepreview.prompts import material, precompute
from deepreview.reviewers.answer import parse_answer
from deepreview.reviewers.protocol import ReviewerError
from support.changes import file_change
from support.sandbox import AVERAGE, rule_yaml

texts = st.lists(st.sampled_from(["a", "b", "c", "", "+d", "@@ e"]), min_size=1, max_size=25)


def planned_prompts(repo):
    return [repo.read(task["prompt_file"]) for task in repo.json("plan")["tasks"]]


@settings(max_examples=30)
@given(texts, texts)
def test_git_can_apply_our_diff(tmp_path_factory, old, new):
    folder = tmp_path_factory.mktemp("apply")
    before, after = ("".join(f"{line}\n" for line in lines) for lines in (old, [*new, "end"]))
    diff = material.whole(file_change("f", before, after)).split("```diff\n")[1].split("\n```")[0]
    (folder / "f").write_text(before)
    subprocess.run(["git", "apply", "-"], input=f"--- a/f\n+++ b/f\n{diff}\n".encode(), cwd=folder, check=True)
    assert (folder / "f").read_text() == after


def test_what_a_rule_asks_for_is_in_its_prompt(repo):
    repo.land({".deepreview": rule_yaml(instructions="Read {file_path} aloud.", agent={"pi": "security-reviewer"})})
    repo.write({"src/a.py": AVERAGE})
    reviewer = repo.reviewer()
    repo.review(reviewer, "--rule", "style", "--focus", "MIND_THE_GAP")
    [prompt] = reviewer.prompts
    assert all(
        text in prompt for text in ("Read src/a.py aloud.", "security-reviewer", "MIND_THE_GAP", "3 |     return")
    )
    assert "DEEPWORK_REVIEW_PASSED" not in prompt
    with pytest.raises(ReviewerError):
        parse_answer(prompt)


def test_a_group_inlines_what_fits_and_lists_the_rest(repo):
    repo.land({".deepreview": rule_yaml(strategy="matches_together")})
    repo.write({f"f{n}.py": f"value = {n}\n" * 2000 for n in range(8)})
    [prompt] = planned_prompts(repo)
    inlined, _, listed = prompt.partition("### Files to open")
    assert len(inlined) < 110_000
    assert all((f"value = {n}" in inlined) != (f"f{n}.py" in listed) for n in range(8))


def test_of_a_large_file_general_gets_the_code_around_the_edit_and_a_rule_gets_all(repo):
    code = "".join(f"value_{n} = {n}\n" for n in range(4000))
    repo.land({".deepreview": rule_yaml(), "big.py": code})
    repo.write({"big.py": code.replace("= 2000\n", "= None\n")})
    reviewer = repo.reviewer()
    repo.review(reviewer, "--jobs", 1)
    assert [("value_2002 " in prompt, "value_3999" in prompt) for prompt in reviewer.prompts] == [
        (True, False),
        (True, True),
    ]


def test_references_past_the_cap_are_listed(repo):
    guides = {f"g{n:02}.md": f"GUIDE_{n}." for n in range(12)}
    repo.land({".deepreview": rule_yaml(reference_files=["big.md", *guides]), "big.md": "x" * 100_001, **guides})
    repo.write({"a.py": AVERAGE})
    [prompt] = planned_prompts(repo)
    assert (prompt.count("GUIDE_"), prompt.count("[omitted")) == (10, 3)


def test_a_precompute_command_that_fails_floods_or_hangs_leaves_a_marker(tmp_path, monkeypatch):
    monkeypatch.setattr(precompute, "TIMEOUT_SECONDS", 1)
    failed = precompute._output("echo OUT; echo ERR >&2; exit 7", tmp_path)
    assert all(text in failed for text in ("exit code 7", "OUT", "ERR"))
    assert "timed out" in precompute._output("sleep 60", tmp_path)
    flooded = precompute._output("seq 100000", tmp_path)
    assert "output cut here" in flooded
    assert len(flooded) < precompute.OUTPUT_CAP + 100


def test_planning_imports_nothing_heavy(repo):
    repo.write({".deepreview": rule_yaml(), "a.py": AVERAGE})
    command = [sys.executable, "-X", "importtime", "-m", "deepreview", "plan", "--format", "json"]
    done = subprocess.run(command, cwd=repo.root, env=repo.env, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "yaml" in imported
    assert not imported & {"rich", "anthropic", "openai", "ollama", "ast_grep_py", "jsonschema_rs", "regex", "numpy"}
