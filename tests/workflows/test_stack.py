import pytest

from support.workflows import finish, job, start, step, steps_on_stack

THREE_STEPS = (
    step("draft", inputs={"topic": {}}, outputs={"page": {}, "topic": {"required": False}}),
    step("edit", inputs={"page": {}, "topic": {}}),
    step("publish"),
)
PAGE = {"page": "page.md"}


@pytest.fixture
def project(repo):
    repo.land(job(*THREE_STEPS, post_workflow_instructions="Announce it.") | {"page.md": "Words.\n"})
    return repo


def input_values(result):
    return {given["name"]: given["value"] for given in result["begin_step"]["step_inputs"]}


def test_a_workflow_from_listing_to_end(project):
    [listed] = project.tool("get_workflows")["jobs"]
    assert "job_name 'guide' and workflow_name 'write'" in listed["workflows"][0]["how_to_invoke"]
    assert start(project, inputs={"topic": "Tea"}) == {
        "stack": [{"workflow": "guide/write", "step": "draft"}],
        "begin_step": {
            "session_id": "default",
            "step_id": "draft",
            "project_root": str(project.root),
            "job_dir": str(project.root / ".deepwork/jobs/guide"),
            "step_instructions": "Do the draft.",
            "common_job_info": "",
            "step_inputs": [
                {"name": "topic", "type": "string", "description": "What it is about", "value": "Tea", "required": True}
            ],
            "step_expected_outputs": [
                {"name": "page", "type": "file_path", "description": "The guide", "required": True},
                {"name": "topic", "type": "string", "description": "What it is about", "required": False},
            ],
        },
    }
    assert input_values(finish(project, {"page": str(project.root / "page.md")})) == {"page": "page.md", "topic": "Tea"}
    assert project.tool("get_active_workflow")["goal"] == "A guide"
    finish(project)
    end = finish(project)
    assert (end["status"], end["all_outputs"], end["stack"]) == ("workflow_complete", PAGE, [])
    assert end["post_workflow_instructions"] == "Announce it."
    assert "guide/write is complete" in finish(project)["error"]
    assert project.git("status", "--porcelain", "--ignored") == ""


def test_bad_input_names_its_cause_and_moves_nothing(project):
    project.write({"../outside.md": ""})
    (project.root / "link.md").symlink_to("../outside.md")
    assert "ask the user: topic" in start(project)["begin_step"]["step_instructions"]
    for outputs, cause in [
        ({"pag": "page.md"}, "Unknown output 'pag'. Did you mean 'page'?"),
        ({"page": []}, "missing a required output: page"),
        ({"page": ["page.md", "gone.md"]}, "gone.md, which does not exist"),
        ({"page": "../outside.md"}, "outside the project"),
        ({"page": "link.md"}, "outside the project"),
        ({"page": ".git/config"}, "outside the project"),
        ({"page": ".deepwork"}, "a folder"),
        ({"page": [1]}, "a list of paths"),
        (PAGE | {"topic": ["Tea"]}, "must be a string"),
    ]:
        assert cause in finish(project, outputs, quality_review_override_reason="Accepted.")["error"]
    assert "Did you mean 'guide'?" in start(project, "guid")["error"]
    assert "Did you mean 'write'?" in start(project, "guide", "writ")["error"]
    assert "Did you mean 'topic'?" in start(project, inputs={"topik": "Tea"})["error"]
    assert "Did you mean 'draft'?" in project.tool("go_to_step", step_id="daft")["error"]
    assert "only goes back" in project.tool("go_to_step", step_id="edit")["error"]
    assert "blank" in project.tool("abort_workflow", explanation=" ")["error"]
    assert steps_on_stack(project) == ["draft"]


def test_going_back_forgets_later_outputs_but_no_override(project):
    start(project, inputs={"topic": "Tea"})
    finish(project, PAGE | {"topic": "Coffee"}, quality_review_override_reason="The user is in a hurry.")
    assert input_values(project.tool("get_active_workflow"))["topic"] == "Coffee"
    finish(project)
    back = project.tool("go_to_step", step_id="draft")
    assert (back["invalidated_steps"], input_values(back)) == (["draft", "edit", "publish"], {"topic": "Tea"})
    assert "The user is in a hurry." in project.tool("abort_workflow", explanation="Enough.")["summary"]


def test_a_sub_workflow_takes_inputs_and_hands_back_overrides(repo):
    call = step("research", sub_workflow={"workflow_name": "write", "workflow_job": "notes"}, inputs={"topic": {}})
    repo.land(job(call) | job(step("read", inputs={"topic": {}}), name="notes"))
    assert "job_name 'notes'" in start(repo, inputs={"topic": "Tea"})["begin_step"]["step_instructions"]
    assert input_values(start(repo, "notes")) == {"topic": "Tea"}
    aborted = repo.tool("abort_workflow", explanation="A false start.")
    assert [aborted[key] for key in ("aborted_workflow", "aborted_step", "resumed_workflow", "resumed_step")] == [
        *("notes/write", "read"),
        *("guide/write", "research"),
    ]
    start(repo, "notes")
    inner = finish(repo, quality_review_override_reason="Accepted by the user.")
    assert (inner["status"], inner["begin_step"]["step_id"]) == ("workflow_complete", "research")
    assert finish(repo)["overrides"] == [{"workflow": "notes/write", "step": "read", "reason": "Accepted by the user."}]


@pytest.mark.parametrize("agent", [None, "researcher"])
def test_skipping_a_sub_workflow_is_shown_unless_a_subagent_runs_it(repo, agent):
    part = {"part": {"steps": [step("read")], "agent": agent}}
    repo.land(job(step("research", sub_workflow={"workflow_name": "part"}), workflows=part))
    assert ("subagent of type 'researcher'" in start(repo)["begin_step"]["step_instructions"]) == bool(agent)
    assert ("guide/part was not completed" in finish(repo)["summary"]) == (agent is None)


def test_a_loop_of_sub_workflows_does_not_start(repo):
    repo.land(job(step("again", sub_workflow={"workflow_name": "write"})))
    assert "guide/write -> guide/write" in start(repo)["error"]
    assert repo.tool("get_workflows")["jobs"] == steps_on_stack(repo) == []


def test_a_job_that_is_edited_mid_run(project):
    start(project)
    finish(project, PAGE)
    project.write(job(step("plan"), *THREE_STEPS))
    assert finish(project)["begin_step"]["step_id"] == "plan"
    project.write(job(*THREE_STEPS))
    assert "no longer has the step 'plan'" in finish(project)["error"]
    assert project.tool("go_to_step", step_id="publish")["begin_step"]["step_id"] == "publish"
    project.write({".deepwork/jobs/guide/job.yml": "["})
    active = project.tool("get_active_workflow")
    assert (len(active["stack"]), active["begin_step"]) == (1, None)
    assert "Not valid YAML" in active["problem"]
    assert project.tool("abort_workflow", explanation="Broken.")["stack"] == []
