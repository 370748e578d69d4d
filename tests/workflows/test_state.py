import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from deepreview.problems import UsageError
from deepreview.workflows import state
from deepreview.workflows.state import Conversation
from support.sandbox import DEEPREVIEW
from support.workflows import CLEAR, finish, job, start, step, steps_on_stack, wait_for


@pytest.fixture
def project(repo):
    repo.land(job(step("one", outputs={"page": {}}), step("two"), page={"review": CLEAR}) | {"page.md": "Words.\n"})
    return repo


def state_file(project):
    [file] = project.root.glob(".git/deepreview-workflows/*.json")
    return file


def test_each_conversation_has_its_own_stack_whatever_its_ids(project):
    conversations = [
        {"session_id": "a", "agent_id": "b/c"},
        {"session_id": "a/b", "agent_id": "c"},
        {"session_id": "../../\0\ud800" + "x" * 1000},
    ]
    for conversation in conversations:
        assert len(start(project, **conversation)["stack"]) == 1
    project.tool("abort_workflow", explanation="Done.", **conversations[0])
    assert [steps_on_stack(project, **conversation) for conversation in conversations] == [[], ["one"], ["one"]]


def test_a_workflow_that_began_outside_git_outlives_git_init(folder):
    folder.write(job(step("one"), step("two")))
    start(folder)
    folder.git("init", "--quiet")
    assert finish(folder)["begin_step"]["step_id"] == "two"


@pytest.mark.parametrize("damage", ["", '{"version": 1, "stack": [{}]}', "[]"])
def test_damaged_state_is_named_and_kept_aside_by_a_new_start(project, damage):
    start(project)
    state_file(project).write_text(damage)
    assert "damaged" in finish(project)["error"]
    assert len(start(project)["stack"]) == 1
    assert state_file(project).with_suffix(".damaged").read_text() == damage


def test_newer_state_is_left_alone(project):
    start(project)
    state_file(project).write_text('{"version": 2}')
    assert "newer" in start(project)["error"]
    assert state_file(project).read_text() == '{"version": 2}'


def test_overlapping_starts_lose_nothing(project):
    with ThreadPoolExecutor(4) as pool:
        depths = sorted(pool.map(lambda _: len(start(project)["stack"]), range(4)))
    assert depths == [1, 2, 3, 4]


def test_a_call_does_not_wait_for_ever(project, monkeypatch):
    monkeypatch.setattr(state, "LOCK_SECONDS", 0.05)
    conversation = Conversation(project.root, "s", "")
    with conversation.editing(), pytest.raises(UsageError, match="still at work"), conversation.editing():
        pass


def test_a_call_sent_twice_finishes_one_step_and_pays_once(project):
    reviewer = project.reviewer(script="sleep 2")
    project.env["DEEPREVIEW_REVIEWERS"] = reviewer.spec
    start(project)
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: finish(project, {"page": "page.md"}), range(2)))
    assert sorted("error" in result for result in results) == [False, True]
    assert (steps_on_stack(project), len(reviewer.prompts)) == (["two"], 1)


def test_a_kill_during_the_gate_leaves_the_step_open_and_unlocked(project):
    asked = project.scratch / "asked"
    project.env["DEEPREVIEW_REVIEWERS"] = project.reviewer(script=f"touch {asked}; sleep 60").spec
    start(project)
    command = [DEEPREVIEW, "tool", "finished_step"]
    with subprocess.Popen(command, cwd=project.root, env=project.env, stdin=subprocess.PIPE, text=True) as call:
        call.stdin.write(json.dumps({"outputs": {"page": "page.md"}}))
        call.stdin.close()
        wait_for(asked)
        call.kill()
    project.env["DEEPREVIEW_REVIEWERS"] = project.reviewer().spec
    assert finish(project, {"page": "page.md"})["begin_step"]["step_id"] == "two"


def test_a_kill_at_any_file_operation_leaves_the_old_state_or_the_new(project):
    script = """
import os, pathlib, sys
from deepreview.tools.workflows import finished_step
left = int(sys.argv[1])
def countdown(event, arguments):
    global left
    if event == "fcntl.flock" or event in ("open", "os.rename") and "deepreview-workflows" in str(arguments[0]):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(countdown)
finished_step(pathlib.Path.cwd(), {"page": "page.md"}, quality_review_override_reason="Accepted.")
"""
    start(project)
    kills = 0
    while (
        subprocess.run([sys.executable, "-c", script, str(kills)], cwd=project.root, env=project.env).returncode == -9
    ):
        assert steps_on_stack(project) == ["one"]
        kills += 1
    assert kills >= 4
    assert steps_on_stack(project) == ["two"]


@pytest.mark.parametrize(
    "ended, days, kept", [(True, 6, True), (True, 8, False), (False, 89, True), (False, 91, False)]
)
def test_old_conversations_are_pruned_when_a_workflow_starts(repo, ended, days, kept):
    repo.write(job(step("draft")))
    start(repo, session_id="old")
    if ended:
        finish(repo, session_id="old")
    files = list((repo.root / ".git/deepreview-workflows").iterdir())
    for file in files:
        os.utime(file, (time.time() - days * 86_400,) * 2)
    start(repo, session_id="new")
    assert [file.exists() for file in files] == [kept, kept]
