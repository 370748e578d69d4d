import subprocess

import pytest

from deepreview.setup.ci_workflow import propose_workflow
from deepreview.system.git import find_repository
from support.programs import program
from support.sandbox import CHECKOUT


def proposed(repo, remote, files=()):
    repo.git("remote", "add", "origin", remote)
    repo.write(dict.fromkeys(files, "# Other jobs.\n"))
    return propose_workflow(find_repository(repo.root))


@pytest.mark.parametrize(
    ("remote", "files", "path"),
    [
        ("git@github.com:team/project.git", [], ".github/workflows/deepreview.yml"),
        ("https://me@GitHub.example.invalid/team/project", [], ".github/workflows/deepreview.yml"),
        ("ssh://git@gitlab.com:22/a/b/c.git", [], ".gitlab-ci.yml"),
        ("https://code.example.invalid/team/github", [".gitlab-ci.yml"], ".gitlab/deepreview.yml"),
        ("https://gitea.com/team/project", [], ".gitea/workflows/deepreview.yml"),
        ("https://codeberg.org/team/project", [], ".forgejo/workflows/deepreview.yml"),
        ("https://codeberg.org/team/project", [".github/workflows/test.yml"], ".github/workflows/deepreview.yml"),
        ("https://code.example.invalid/team/project", [], None),
        ("/srv/github/project.git", [".gitlab-ci.yml"], None),
        ("git@github.com:team/project.git", [".github/workflows/deepreview.yml"], None),
    ],
)
def test_the_workflow_is_for_the_forge_of_the_remote(repo, remote, files, path):
    file = proposed(repo, remote, files)
    assert (file and file.path) == path


def test_none_is_proposed_with_no_remote_or_where_a_workflow_runs_deepreview(repo):
    assert propose_workflow(None) is None and propose_workflow(find_repository(repo.root)) is None
    repo.write({".github/workflows/ci.yaml": "run: deepreview check\n"})
    assert proposed(repo, "git@github.com:team/project.git") is None


@pytest.mark.parametrize("host", ["github.com", "gitea.com"])
def test_it_passes_actionlint(repo, host):
    file = proposed(repo, f"https://{host}/team/project")
    repo.write({file.path: file.text})
    done = subprocess.run([program("actionlint"), file.path], cwd=repo.root, env=repo.env, capture_output=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("host", "example"), [("gitlab.com", "gitlab/gitlab-ci.yml"), ("gitea.com", "gitea/review.yml")]
)
def test_it_is_the_documented_example(repo, host, example):
    assert proposed(repo, f"https://{host}/team/project").text == (CHECKOUT / "examples" / example).read_text()
