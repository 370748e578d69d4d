import pytest

from support.hosts import ClaudeCode, Pi
from support.model_stub import ModelStub


@pytest.fixture
def stub():
    with ModelStub(lambda call: "Done.") as stub:
        yield stub


@pytest.fixture
def pi(repo, stub):
    """Pi with our package installed, in a repository."""
    return Pi(repo, stub).install()


@pytest.fixture
def pi_with_subagents(pi):
    return pi.install_subagents()


@pytest.fixture
def claude(repo, stub):
    """Claude Code with our plugin installed, in a repository."""
    return ClaudeCode(repo, stub).install()


@pytest.fixture(params=["claude", "pi"])
def host(request):
    return request.getfixturevalue(request.param)
