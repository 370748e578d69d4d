import re

import pytest

from support.sandbox import rule_yaml
from support.schemas import named
from support.workflows import CLEAR, finish, job, start, step

PAGE = {"page": "page.md"}
COMMON = {"common_job_info_provided_to_all_steps_at_runtime": "Readers are new."}
VAGUE = {"severity": "warning", "title": "The first step is vague", "path": "page.md", "quote": "Words."}


def at_gate(project, files=None, *, review=CLEAR, inputs=None, **draft):
    """Start a workflow whose first step has the output `page`."""
    first = step("draft", **{"inputs": {"topic": {}, "source": {}}, "outputs": {"page": {}}} | draft)
    project.write(job(first, step("publish"), page={"review": review}, **COMMON) | {"page.md": "Words.\n"})
    project.write(files or {})
    start(project, inputs=inputs)


def pass_all(project, held):
    assert held["status"] == "needs_work"
    for task in held["tasks"]:
        project.tool("mark_review_as_passed", review_id=task["id"])


def ids(result):
    return {task["id"] for task in result["tasks"]}


def test_every_source_of_rules_makes_tasks_for_the_outputs_alone(repo):
    policy = {
        ".deepreview": rule_yaml("prose", "*.md") + rule_yaml("wide", "*.md", lifecycle="pull_request"),
        ".deepschema.page.md.yml": "requirements: {short: It MUST be short.}",
        "second.md": "More.\n",
        "unrelated.md": "Not an output.\n",
    }
    together = {"review": CLEAR | {"strategy": "matches_together", "agent": {"pi": "editor"}}}
    at_gate(repo, policy, outputs={"page": together}, process_requirements={"read": "It MUST have read."})
    held = finish(repo, {"page": ["second.md", "page.md"]}, work_summary="I read.")
    assert sorted((task["rule"], *task["files"], *task["agent"].values()) for task in held["tasks"]) == [
        ("guide: page", "page.md"),
        ("guide: page", "second.md"),
        ("guide: page of draft", "page.md", "second.md", "editor"),
        ("guide: process of draft", "page.md", "second.md"),
        ("page.md DeepSchema Compliance", "page.md"),
        ("prose", "page.md"),
        ("prose", "second.md"),
    ]
    assert all(task["prompt_file"] in held["feedback"] for task in held["tasks"])


@pytest.mark.parametrize("place", ["in git", "ignored", "outside git"])
def test_the_gate_holds_until_this_content_has_passed(request, place):
    project = request.getfixturevalue("folder" if place == "outside git" else "repo")
    at_gate(project, {".gitignore": "*.md" * (place == "ignored"), ".deepreview": rule_yaml("prose", "*.md")})
    pass_all(project, finish(project, PAGE))
    project.write({"page.md": "Other words.\n"})
    held = finish(project, PAGE)
    assert len(held["tasks"]) == 2
    assert "Other words." in project.read(held["tasks"][0]["prompt_file"])
    project.write({"page.md": "Words.\n"})
    assert finish(project, {"page": "./page.md"})["status"] == "next_step"


def test_a_pass_from_plan_holds_in_the_gate(repo):
    at_gate(repo, {".deepreview": rule_yaml("prose", "page.md")}, review=None)
    repo.run("pass", *ids(repo.json("plan")))
    assert finish(repo, PAGE)["status"] == "next_step"


@pytest.mark.parametrize("depth", [None, "lightweight"])
def test_a_prompt_has_the_inputs_and_at_full_depth_the_common_info(repo, depth):
    inputs = {"topic": "Green tea", "source": "notes.txt"}
    at_gate(repo, {"notes.txt": "Steep briefly."}, review=CLEAR | {"review_depth": depth}, inputs=inputs)
    prompt = repo.read(finish(repo, PAGE, work_summary="It is perfect.")["tasks"][0]["prompt_file"])
    assert all(words in prompt for words in ("Is it clear?", "Green tea", "Steep briefly.", "Words."))
    assert ("Readers are new." in prompt) == (depth is None)
    assert "It is perfect." not in prompt
    assert str(repo.root) not in prompt


def test_a_changed_input_or_common_info_is_a_new_task(repo):
    at_gate(repo, {"notes.txt": "One."}, inputs={"topic": "Tea", "source": "notes.txt"})
    seen = ids(finish(repo, PAGE))
    repo.write({"notes.txt": "Two."})
    seen |= ids(finish(repo, PAGE))
    start(repo, inputs={"topic": "Coffee", "source": "notes.txt"})
    seen |= ids(finish(repo, PAGE))
    path = ".deepwork/jobs/guide/job.yml"
    repo.write({path: repo.read(path).replace("are new", "are experts")})
    assert len(seen | ids(finish(repo, PAGE))) == 4


def test_process_requirements_are_judged_from_the_summary(repo):
    at_gate(repo, {".deepreview": "["}, outputs={}, process_requirements={"read": "It MUST have read the log."})
    assert "needs a work_summary" in finish(repo, work_summary=" ")["feedback"]
    held = finish(repo, work_summary="I read the log.")
    prompt = repo.read(held["tasks"][0]["prompt_file"])
    assert "It MUST have read the log." in prompt
    assert "I read the log." in prompt
    pass_all(repo, held)
    assert finish(repo, work_summary="I skipped it.")["status"] == "needs_work"
    assert finish(repo, work_summary="I read the log.")["status"] == "next_step"


def test_a_string_output_is_checked_and_reviewed(repo):
    topic = {"json_schema": {"type": "string", "maxLength": 9}, "review": CLEAR}
    repo.write(job(step("name", outputs={"topic": {}}), topic=topic))
    reviewer = repo.reviewer()
    repo.env["DEEPREVIEW_REVIEWERS"] = reviewer.spec
    start(repo)
    assert "longer than 9" in finish(repo, {"topic": "A long, long title"})["feedback"]
    assert finish(repo, {"topic": "[Oolong]"})["status"] == "workflow_complete"
    [prompt] = reviewer.prompts
    assert "topic: [Oolong]" in prompt


@pytest.mark.parametrize(
    ("files", "page", "cause"),
    [
        ({}, {"json_schema": {"type": "object"}}, 'is not of type "object"'),
        ({}, {"json_schema": {"type": "objekt"}}, "cannot be used"),
        ({".deepschema.page.md.yml": "verification_bash_command: echo No title; false"}, {}, "\nNo title"),
        ({".deepreview": "prose: {descripton: x}"}, {}, ".deepreview:1"),
        ({named("broken"): "["}, {}, "Not valid YAML"),
        ({".deep-review/config.yaml": "jobs: many"}, {}, "whole number"),
    ],
)
def test_a_failed_check_or_broken_policy_holds_the_gate_before_any_review(repo, files, page, cause):
    repo.write(job(step("draft", outputs={"page": {}}), page={"review": CLEAR, **page}) | files | {"page.md": "Hi."})
    reviewer = repo.reviewer()
    repo.env["DEEPREVIEW_REVIEWERS"] = reviewer.spec
    start(repo)
    held = finish(repo, PAGE)
    assert (held["status"], reviewer.prompts) == ("needs_work", [])
    assert cause in held["feedback"]


def test_the_panel_holds_the_gate_until_the_output_is_fixed(repo):
    at_gate(repo)
    pass_all(repo, finish(repo, PAGE))
    reviewer = repo.reviewer(VAGUE | {"fix": "Name the kettle."})
    repo.env["DEEPREVIEW_REVIEWERS"] = reviewer.spec
    held = finish(repo, PAGE)
    assert all(words in held["feedback"] for words in ("page.md:1", "The first step is vague", "Name the kettle."))
    assert (finish(repo, PAGE)["status"], held["tasks"], len(reviewer.prompts)) == ("needs_work", [], 1)
    repo.write({"page.md": "Fill the kettle.\n"})
    reviewer.answers({"severity": "note", "title": "It could be longer"})
    assert finish(repo, PAGE)["status"] == "next_step"


@pytest.mark.parametrize(
    ("script", "cause"),
    [("exit 1", "were not finished"), ("echo More. >> {root}/page.md", "changed while the gate ran")],
)
def test_a_failed_reviewer_or_an_edit_during_the_review_holds_the_gate(repo, script, cause):
    at_gate(repo)
    repo.env["DEEPREVIEW_REVIEWERS"] = repo.reviewer(script=script.format(root=f"'{repo.root}'")).spec
    assert cause in finish(repo, PAGE)["feedback"]


def test_the_host_reviewer_answers_a_gate_through_submit(repo):
    at_gate(repo)
    repo.env["DEEPREVIEW_REVIEWERS"] = "host"
    asked = re.search(r"answer (\S+), .* submit (\S+)`", finish(repo, PAGE)["feedback"])
    assert "Is it clear?" in repo.read(asked[1])
    repo.run("submit", asked[2], stdin='{"findings": []}')
    assert finish(repo, PAGE)["status"] == "next_step"


def test_an_override_needs_a_reason_and_is_shown_at_the_end(repo):
    at_gate(repo)
    assert finish(repo, PAGE, quality_review_override_reason=" \n")["status"] == "needs_work"
    assert finish(repo, PAGE, quality_review_override_reason="The user accepts it.")["status"] == "next_step"
    end = finish(repo)
    assert end["overrides"] == [{"workflow": "guide/write", "step": "draft", "reason": "The user accepts it."}]
    assert "The user accepts it." in end["summary"]
