import pytest

from support.forges.gitea_pull import GiteaPull
from support.forges.gitea_server import running_gitea
from support.forges.github_stub import GitHubStub
from support.forges.gitlab_stub import GitLabStub


@pytest.fixture(scope="session")
def gitea_server():
    with running_gitea() as server:
        yield server


@pytest.fixture
def gitea(gitea_server, repo):
    return GiteaPull(gitea_server, repo)


@pytest.fixture
def github(repo):
    stub = GitHubStub(repo)
    yield stub
    stub.stop()


@pytest.fixture
def gitlab(repo):
    stub = GitLabStub(repo)
    yield stub
    stub.stop()


@pytest.fixture(params=["gitea", "github", "gitlab"])
def pull(request):
    """A pull request on each forge, still to be opened. Its `project` has the bot's token."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["github", "gitlab"])
def stub(request):
    return request.getfixturevalue(request.param)
