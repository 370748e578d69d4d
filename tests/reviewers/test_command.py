import shutil

import pytest

from support.sandbox import claim


def test_it_runs_in_the_project_with_the_prompt_on_standard_input(ask):
    assert ask("command:cat - 'README.md'", prompt="Look. ").text == "Look. A project.\n"


def test_no_shell_reads_the_line(ask):
    assert ask("command:sh -c 'echo \"$0\"' '$HOME;*'").text == "$HOME;*\n"


@pytest.mark.parametrize(
    ("line", "kind", "message"),
    [
        ("no-such-program", "unavailable", "Could not start no-such-program"),
        ("./README.md", "unavailable", "Permission denied"),
        ("sh -c 'echo {}; echo broken >&2; exit 7'", "failed", "It exited with status 7: broken."),
        ("sh -c 'kill -9 $$'", "failed", "signal 9"),
        ("sleep 60", "failed", "timed out after 0.5 s"),
    ],
)
def test_each_failure_is_named(ask, line, kind, message):
    error = ask.failure(f"command:{line}", timeout=0.5)
    assert error.kind == kind
    assert message in str(error)


def test_a_flood_on_standard_error_does_not_lose_the_answer(project):
    project.add_program(shutil.which("head"))
    reviewer = project.reviewer(claim("critical"), script="head -c 20000000 /dev/zero >&2")
    assert project.review(reviewer)["verdict"] == "REQUEST_CHANGES"
