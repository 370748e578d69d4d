import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from support.ci import installer_env
from support.sandbox import AVERAGE, claim


def uv(*arguments):
    if not shutil.which("uv"):
        pytest.skip("uv is not on PATH. See https://docs.astral.sh/uv/ to get it.")
    subprocess.run(["uv", "--quiet", *map(str, arguments)], env=installer_env(), check=True, timeout=600)


def wheel(release, folder):
    """Built by way of the source distribution, so that one is complete too."""
    uv("build", release.root, "--python", sys.executable, "--out-dir", folder)
    [built] = folder.glob("*.whl")
    sources = {path.removeprefix("src/") for path in release.git("ls-files", "src").splitlines()}
    with zipfile.ZipFile(built) as archive:
        assert sources - set(archive.namelist()) == set()
    return built


def git_url(release, _):
    return f"git+{release.root.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_runs_demo_init_and_review(repo, release, source):
    venv = repo.scratch / "venv"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, source(release, repo.scratch / "dist"))

    def run(*arguments):
        command, env = [venv / "bin/deepreview", *arguments], repo.env | {"TMPDIR": str(repo.home)}
        return subprocess.run(command, cwd=repo.root, env=env, capture_output=True, text=True, timeout=120)

    demo = run("demo")
    assert demo.returncode == 0 and "REQUEST_CHANGES" in demo.stdout and "Import cycle" in demo.stdout
    repo.write({"stats.py": AVERAGE})
    assert run("init", "--yes").returncode == 0
    result = json.loads(run("review", "--adversary", repo.reviewer(claim()).spec, "--format", "json").stdout)
    assert (result["verdict"], result["problems"]) == ("REQUEST_CHANGES", [])
    assert [task["rule"] for task in result["tasks"]] == ["general", "python_pitfalls"]
