import base64
import json
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from support.ci import ACTION, Runner, job_on
from support.programs import program
from support.sandbox import CHECKOUT, claim

CHANGED = [".deepreview", "other.py", "stats.py"]


def runner_on(origin, name, ref="topic", **event):
    return Runner(job_on(origin, name, ref), origin.scratch / "service", **event).preinstalled()


def test_it_installs_from_its_own_folder_and_runs_nothing_of_the_change(origin, release):
    origin.git("checkout", "--quiet", "topic")
    origin.commit(dict.fromkeys(("venv.py", "pip.py", "json.py", "deepreview.py", "setup.py"), "raise SystemExit(9)\n"))
    runner = Runner(job_on(origin, "job"), origin.scratch / "service")
    runner.env["GITHUB_ACTION_PATH"] = str(release.root)
    done = runner.run(command="check")
    assert (done.status, done.verdict) == (0, "APPROVE")


def test_a_failing_verdict_is_published_and_not_paid_for_twice(origin):
    reviewer, runner = origin.reviewer(claim()), runner_on(origin, "1")
    done = runner.run(reviewers=reviewer.spec)
    assert (done.status, done.verdict) == (1, "REQUEST_CHANGES")
    assert json.loads(Path(done.json).read_text())["changed_files"] == CHANGED
    assert "::warning file=stats.py,line=3" in done.log and "stats.py" in Path(done.sarif).read_text()
    assert runner.summary.read_text() == Path(done.markdown).read_text()
    assert any("THE BASE RULE" in prompt for prompt in reviewer.prompts) and (runner.job.scratch / "ran").exists()
    assert not (runner.job.root / ".git/deepreview").exists() and runner.job.git("status", "--short") == ""

    calls = len(reviewer.prompts)
    assert runner_on(origin, "2").run(reviewers=reviewer.spec).status == 1 and len(reviewer.prompts) == calls


def test_a_fork_runs_no_command_and_with_no_key_is_not_approved(origin):
    runner = runner_on(origin, "1", fork=True)
    assert runner.run(reviewers=origin.reviewer().spec).status == 0 and not (runner.job.scratch / "ran").exists()
    done = runner_on(origin, "2", fork=True).run()
    assert (done.status, done.verdict) == (3, "INCOMPLETE") and "::error " in done.log


def test_shards_hand_their_answers_to_the_last_job(origin):
    reviewer = origin.reviewer()
    for number in "12":
        done = runner_on(origin, number).run(reviewers=reviewer.spec, shard=f"{number}/2")
        assert (done.status, done.verdict) == (0, "")
    done = runner_on(origin, "last").run(reviewers=reviewer.spec, collect_shards="true", args="--max-calls 0")
    assert (done.status, done.verdict, len(reviewer.prompts)) == (0, "APPROVE", 5)


def test_a_merge_commit_and_a_base_given_as_a_commit(origin):
    base, head = origin.git("rev-parse", "main", "topic").split()
    origin.git("checkout", "--quiet", "-b", "queue")
    origin.git("merge", "--quiet", "--no-edit", "topic")
    done = runner_on(origin, "job", "queue", head=head).run(command="check", base=base)
    assert json.loads(Path(done.json).read_text())["changed_files"] == CHANGED


def test_a_checkout_of_the_base_is_refused(origin):
    done = runner_on(origin, "job", "main", head=origin.git("rev-parse", "topic")).run(command="check")
    assert done.status == 2 and "does not hold this pull request" in done.log


@pytest.mark.parametrize(
    "inputs",
    [
        {"base": "missing"},
        {"base": "a:b"},
        {"untrusted": "yes"},
        {"command": "plan"},
        {"args": "'unclosed"},
        {"args": "--help"},
        {"args": "$(touch ../expanded)"},
    ],
)
def test_a_wrong_input_fails_the_job_with_a_message(origin, inputs):
    runner = runner_on(origin, "job")
    done = runner.run(**inputs)
    assert (done.status, done.verdict) == (2, "") and "::error" in done.log and "Traceback" not in done.log
    assert not (runner.job.scratch / "expanded").exists()


def test_the_token_is_sent_once_and_stored_nowhere(origin):
    seen = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers.get_all("Authorization"))
            self.send_error(403)

    runner = runner_on(origin, "job")
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            url = runner.env["GITHUB_SERVER_URL"] = f"http://127.0.0.1:{server.server_port}"
            runner.job.git("remote", "set-url", "origin", f"{url}/team/project")
            runner.job.git("config", f"http.{url}/.extraheader", "Authorization: Basic left-by-checkout")
            done = runner.run()
        finally:
            server.shutdown()
    login = base64.b64encode(b"x-access-token:dummy-token").decode()
    assert done.status == 2 and seen == [[f"Basic {login}"]] and login not in runner.job.read(".git/config") + done.log


def test_no_expression_reaches_a_shell():
    scripts = [step["run"] for step in ACTION["runs"]["steps"] if "run" in step]
    assert scripts and not any("${{" in script for script in scripts)


def test_the_examples_pass_actionlint(repo):
    """As a local action, so that their inputs are checked against ours."""
    shutil.copy(CHECKOUT / "action.yml", repo.root)
    examples = list((CHECKOUT / "examples/github").glob("*.yml"))
    for file in examples:
        repo.write({f".github/workflows/{file.name}": file.read_text().replace("OWNER/deepreview@COMMIT", "./")})
    done = subprocess.run([program("actionlint")], cwd=repo.root, env=repo.env, capture_output=True, text=True)
    assert len(examples) == 3 and done.returncode == 0, done.stdout + done.stderr
