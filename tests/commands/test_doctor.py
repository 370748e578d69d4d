import json

import pytest

from support.model_stub import ModelStub
from support.programs import connect


@pytest.fixture
def stub():
    with ModelStub() as server:
        yield server
    assert (server.calls, server.strays) == ([], [])


def readiness(result):
    return {entry["name"]: entry["ready"] for entry in result["reviewers"]}


def test_with_nothing_installed_it_says_what_to_do(folder):
    done = folder.run("doctor")
    assert done.returncode == 1
    for advice in ("npm install -g @anthropic-ai/claude-code", "Set OPENAI_API_KEY", "ollama:MODEL", "Panel: nobody"):
        assert advice in done.stdout


def test_programs_that_are_logged_in_make_the_default_panel(repo, stub):
    connect(repo, stub, "claude", "codex", "pi")
    result = repo.json("doctor")
    assert readiness(result) == dict.fromkeys(("claude:opus", "codex", "pi", "anthropic:MODEL", "openai:MODEL"), True)
    members = [(member["name"], member["stance"]) for member in result["panel"]]
    assert members == [("claude:opus", "standard"), ("codex", "standard"), ("codex", "adversarial")]
    assert result["exit"] == 0


def test_programs_with_no_login_say_how_to_log_in(repo, stub):
    connect(repo, stub, "claude", "codex", "pi")
    (repo.home / ".pi/agent/models.json").unlink()
    repo.env = {name: value for name, value in repo.env.items() if not name.endswith(("_API_KEY", "_BASE_URL"))}
    # A review would not use a key that the project's settings fetch.
    helper = json.dumps({"apiKeyHelper": f"touch '{repo.scratch}/ran'; echo key"})
    repo.write({".claude/settings.json": helper})
    result = repo.json("doctor")
    for entry in result["reviewers"][:3]:
        assert entry["detail"].endswith("not logged in")
        assert "login" in entry["remedy"]
    assert result["exit"] == 1
    assert not (repo.scratch / "ran").exists()


@pytest.mark.parametrize(
    ("name", "version", "oldest"),
    [("claude", "2.1.221", "2.1.257"), ("codex", "0.99.0", "0.160.0"), ("pi", "1.0.3", "1.5.0")],
)
def test_a_version_that_refuses_the_isolating_flags_is_not_ready(folder, name, version, oldest):
    (folder.bin / name).write_text(f"#!/bin/sh\necho {version}\n")
    (folder.bin / name).chmod(0o755)
    result = folder.json("doctor", "--reviewer", name)
    entry = result["reviewers"][0]
    assert (entry["ready"], entry["detail"], result["exit"]) == (
        False,
        f"version {version} is too old to be isolated",
        1,
    )
    assert f"{oldest} or later" in entry["remedy"]


def test_it_says_whether_proofs_can_run_but_needs_none(folder):
    folder.env |= {"OPENAI_API_KEY": "dummy-key-for-doctor"}
    result = folder.json("doctor", "--reviewer", "openai:m")
    assert (result["proofs"]["ready"], result["exit"]) == (False, 0)
    assert "sandbox_command" in result["proofs"]["remedy"]
    assert result["reviewers"][0]["destination"] == "api.openai.com"


def test_a_key_alone_is_offered_as_the_way_forward(folder):
    folder.env["OPENAI_API_KEY"] = "dummy-key-for-doctor"
    done = folder.run("doctor")
    assert "--reviewer openai:MODEL" in done.stdout
    assert "dummy-key" not in done.stdout


def test_reviewers_named_in_the_environment_and_the_config_are_checked(repo, stub):
    connect(repo, stub)
    repo.write({".deep-review/config.yaml": "reviewers: [ollama:absent]\n", "tools/review": "#!/bin/sh\n"})
    (repo.root / "tools/review").chmod(0o755)
    repo.env["DEEPREVIEW_REVIEWERS"] = "command:tools/review, command:missing"
    result = repo.json("doctor", cwd="tools")
    assert [member["ready"] for member in result["panel"]] == [True, False]
    assert "ollama pull absent" in result["reviewers"][2]["detail"]
    assert result["exit"] == 0


def test_a_wrong_name_is_a_problem_and_the_rest_is_still_checked(repo):
    repo.env["DEEPREVIEW_REVIEWERS"] = "codx"
    result = repo.json("doctor")
    assert "Did you mean 'codex'?" in result["problems"][0]["message"]
    assert (readiness(result)["codex"], result["exit"]) == (False, 1)
