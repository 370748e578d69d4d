import subprocess

import pytest

from deepreview import __version__
from deepreview.commands.main import main
from support.sandbox import AVERAGE, DEEPREVIEW, claim


def test_every_command_has_help_with_an_example(folder):
    for name in main.list_commands(None):
        assert f"deepreview {name}" in main.get_command(None, name).help
    assert folder.run("--version").stdout == f"deepreview {__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["reveiw"], "Did you mean 'review'?"),
        (["review", "--jobs", "0"], "--jobs"),
        (["review", "--timeout", "nan"], "timeout"),
        (["review", "--reviewer", "claud"], "Did you mean 'claude'?"),
        (["review", "--pr", "--cadence", "all"], "contradict"),
        (["review", "--cache-dir", "README.md"], "is a file"),
        (["review", "--adversary", "host"], "adversary"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(repo, arguments, words):
    done = repo.run(*arguments)
    assert (done.returncode, words in done.stderr) == (2, True)


@pytest.mark.parametrize("redirection", [">&-", "2>&-", "<&-", "| true"])
def test_a_closed_stream_is_no_crash_and_no_approval(repo, redirection):
    repo.write({"stats.py": AVERAGE})
    script = f'set -o pipefail; "$0" review --reviewer "$1" {redirection}'
    command = ["bash", "-c", script, DEEPREVIEW, repo.reviewer(claim("critical")).spec]
    done = subprocess.run(command, cwd=repo.root, env=repo.env, capture_output=True, text=True)
    assert done.returncode in (1, 3)
    assert not any(word in done.stderr for word in ("Traceback", "internal error", "Exception"))
