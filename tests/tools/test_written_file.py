import subprocess
import sys

import pytest

from deepreview.tools.written_file import Notice, check_written_file
from support.schemas import named

SETTINGS = {
    named("settings"): """\
summary: Service settings
matchers: conf/*.yml
instructions: Operators edit these.
requirements: {explained: Each key MUST have a comment.}
verification_bash_command: grep -q port "$1" || { echo There is no port; false; }
""",
}


def test_the_agent_hears_the_requirements_and_what_failed(repo):
    repo.write(SETTINGS | {"conf/good.yml": "port: 1", "conf/bad.yml": "host: x"})
    good = repo.tool("check_written_file", path=str(repo.root / "conf/good.yml"))
    bad = repo.tool("check_written_file", path="conf/bad.yml")
    assert (good["failed"], bad["failed"]) == (False, True)
    assert "explained: Each key MUST have a comment." in good["message"]
    assert "\nThere is no port" in bad["message"]


def test_an_anonymous_schema_applies_from_a_subfolder_and_outside_git(folder):
    folder.write({"app/.deepschema.[id].tsx.yml": "requirements: {a: It MUST render.}", "app/[id].tsx": ""})
    assert "It MUST render." in check_written_file(folder.root / "app", "[id].tsx").message
    folder.git("init", "--quiet")
    assert "It MUST render." in check_written_file(folder.root / "app", "[id].tsx").message


def test_a_write_through_a_symlink_is_a_write_to_its_target(repo):
    repo.write(SETTINGS | {"conf/bad.yml": "host: x"})
    (repo.root / "current").symlink_to("conf/bad.yml")
    assert check_written_file(repo.root, "current").failed


@pytest.mark.parametrize("path", ["README.md", "conf/gone.yml", "conf", "../conf/a.yml", ".git/config", "", "a\0b"])
def test_nothing_is_said_where_no_schema_applies(repo, path):
    repo.write(SETTINGS | {"conf/a.yml": "", "../conf/a.yml": "", named("broken"): "["})
    assert check_written_file(repo.root, path) == Notice(None, False)


def test_a_schema_that_git_ignores_does_not_apply(repo):
    repo.write(SETTINGS | {".gitignore": ".deepwork/", "conf/a.yml": ""})
    assert check_written_file(repo.root, "conf/a.yml").message is None


@pytest.mark.parametrize("written", [named("broken"), ".deepschema.README.md.yml", "README.md"])
def test_a_broken_schema_is_reported_when_it_or_its_file_is_written(repo, written):
    repo.write({named("broken"): "requirement: {}", ".deepschema.README.md.yml": "requirement: {}"})
    notice = check_written_file(repo.root, written)
    assert notice.failed
    assert "Did you mean 'requirements'?" in notice.message


def test_saying_nothing_imports_no_planner_and_no_validator(repo):
    repo.write(SETTINGS)
    script = (
        "import sys, pathlib, deepreview.tools.written_file as tool;"
        "tool.check_written_file(pathlib.Path.cwd(), 'README.md'); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=repo.root, env=repo.env, capture_output=True, check=True)
    assert not {"deepreview.plan", "deepreview.checks", "jsonschema_rs", "rich"} & set(done.stdout.decode().split())
