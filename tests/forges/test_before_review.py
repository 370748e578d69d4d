"""Which pull request, which checkout and which base."""

import json
import subprocess
import sys

import pytest

from deepreview.forges import github as github_forge
from deepreview.forges.address import Address, find_address
from deepreview.problems import UsageError
from support.forges.rounds import everything_posted, opened, post, summary
from support.programs import package, program
from support.sandbox import AVERAGE

ACTIONS = {"GITHUB_SERVER_URL": "https://h.invalid", "GITHUB_REPOSITORY": "o/r", "GITHUB_REF": "refs/pull/3/merge"}
GITLAB = {"CI_MERGE_REQUEST_PROJECT_URL": "https://h.invalid/git/o/r", "CI_MERGE_REQUEST_IID": "3"}


@pytest.mark.parametrize(
    ("url", "variables", "expected"),
    [
        (" https://H.invalid/o/r/pull/3/files?w=1#diff-1\n", {}, ("github", "", "o/r")),
        ("https://h.invalid/a/pull/c/-/merge_requests/3/diffs", {}, ("gitlab", "", "a/pull/c")),
        ("https://h.invalid/git/o/r.js/pulls/3/", {}, ("gitea", "/git", "o/r.js")),
        ("", ACTIONS, ("github", "", "o/r")),
        ("", ACTIONS | {"GITEA_ACTIONS": "true"}, ("gitea", "", "o/r")),
        ("", GITLAB | {"CI_SERVER_URL": "https://h.invalid/git"}, ("gitlab", "/git", "o/r")),
        ("", GITLAB | {"CI_SERVER_URL": "https://h.invalid"}, ("gitlab", "", "git/o/r")),
    ],
)
def test_addresses(url, variables, expected):
    forge, folder, project = expected
    assert find_address(url, variables) == Address(forge, f"https://h.invalid{folder}", project, 3)


@pytest.mark.parametrize(
    "url",
    ["", "src/", "https://h.invalid/o/r", "https://h.invalid/o/../pull/3", "https://me:SECRET@h.invalid/o/r/pull/3"],
)
def test_what_is_no_address(url):
    with pytest.raises(UsageError) as error:
        find_address(url, {})
    assert "SECRET" not in str(error.value)


def test_githubs_own_hosts_have_another_for_their_api():
    assert github_forge.api_urls("https://github.com") == ("https://api.github.com", "https://api.github.com/graphql")
    assert github_forge.api_urls("https://acme.ghe.com")[0] == "https://api.acme.ghe.com"


def test_our_queries_fit_githubs_graphql_schema():
    queries = [github_forge._VIEWER, github_forge._THREADS, github_forge._CLOSE, github_forge._REOPEN, "{ nothing }"]
    script = (
        "import {validate} from '@octokit/graphql-schema';"
        "console.log(JSON.stringify(JSON.parse(process.argv[1]).map(query => validate(query).length)))"
    )
    command = [program("node"), "--input-type=module", "--eval", script, json.dumps(queries)]
    assert json.loads(subprocess.check_output(command, cwd=package("@octokit"))) == [0, 0, 0, 0, 1]


def test_the_pull_request_comes_from_the_event_of_the_job(github):
    reviewer, event = opened(github), github.project.scratch / "event.json"
    event.write_text('{"pull_request": {"number": 7}}')
    job = {"GITHUB_SERVER_URL": github.host, "GITHUB_REPOSITORY": "team/project", "GITHUB_EVENT_PATH": str(event)}
    github.project.env |= job | {"GITHUB_REF": "refs/heads/main"}
    assert github.project.review("--post", reviewer)["exit"] == 1 and len(github.threads()) == 1


def test_a_run_that_cannot_post_stops_before_any_reviewer(pull):
    def refusal(*arguments):
        done = project.run("review", "--reviewer", reviewer.spec, "--post", *arguments)
        assert (done.returncode, reviewer.prompts, everything_posted(pull)) == (2, [], ([], 0))
        return done.stderr

    reviewer, project = opened(pull), pull.project
    assert "no such pull request" in refusal(pull.url + "7")
    project.write({"notes.txt": "Private\n"})
    assert "notes.txt" in refusal(pull.url)
    project.commit()
    assert pull.head[:7] in refusal(pull.url)
    project.env[pull.variable] = "a-token-that-has-expired"
    assert pull.variable in refusal(pull.url)
    del project.env[pull.variable]
    assert pull.variable in refusal(pull.url)


@pytest.mark.parametrize("arguments", [["--scope", "staged"], ["--commits", "HEAD"]])
def test_only_the_branch_can_be_posted(repo, arguments):
    done = repo.run("review", "--post", "https://h.invalid/o/r/pull/1", *arguments)
    assert done.returncode == 2 and arguments[0] in done.stderr


def test_the_base_is_the_target_and_the_forges_merge_is_accepted(stub):
    project, filler = stub.project, "".join(f"limit_{n} = {n}\n" for n in range(20))
    project.land({"stats.py": filler, ".deep-review/config.yaml": "base: topic\n"})
    reviewer = opened(stub, files={"stats.py": filler + AVERAGE})
    project.git("checkout", "--quiet", "main")
    project.commit({"stats.py": "import os\nimport re\n" + filler, "later.py": "x = 1\n"})
    stub.send("main")
    project.git("checkout", "--quiet", "--detach")
    project.git("merge", "--quiet", "--no-edit", "topic")
    result = post(stub, reviewer)
    assert (result["changed_files"], result["findings"][0]["line"]) == (["stats.py"], 25)
    assert stub.threads()[0].line == 23 and stub.head[:7] in summary(stub)


def test_a_forks_own_branch_of_the_targets_name_is_not_the_base(github):
    reviewer, project = opened(github), github.project
    project.git("remote", "set-url", "origin", "https://h.invalid/stranger/project.git")
    project.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert post(github, reviewer)["verdict"] == "REQUEST_CHANGES"


def test_nothing_of_the_forges_loads_without_post(repo):
    repo.write({"stats.py": AVERAGE})
    script = "import sys; from deepreview.__main__ import start; start(); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", script, "review", "--reviewer", repo.reviewer().spec]
    loaded = subprocess.run(command, cwd=repo.root, env=repo.env, capture_output=True, text=True).stderr
    assert "deepreview.review" in loaded and "deepreview.forges" not in loaded and "httpx" not in loaded
