"""What a CI service gives a job: a detached, shallow clone, and a runner for the steps of our Action."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import yaml

from support.sandbox import CHECKOUT, Sandbox

ACTION = yaml.safe_load((CHECKOUT / "action.yml").read_text())


def job_on(origin, name, ref="topic"):
    """A machine of its own, which has one commit of `origin` and no branch."""
    (origin.scratch / name).mkdir()
    job = Sandbox(origin.scratch / name)
    for program in ("mkdir", "tar", "base64", "tr", "install"):
        job.add_program(shutil.which(program))
    job.git("init", "--quiet")
    job.git("remote", "add", "origin", origin.root.as_uri())
    job.git("fetch", "--quiet", "--depth=1", "origin", origin.git("rev-parse", ref))
    job.git("checkout", "--quiet", "--detach", "FETCH_HEAD")
    return job


def installer_env():
    """An installer runs as the developer's own does, with their index and cache. It starts nothing of ours."""
    return {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | {"PIP_COMPILE": "false"}


class Runner:
    """Runs the Action's shell steps as written. Each `uses` step is played by the method of its name.

    `service` is a folder that stands for GitHub's stores of caches and artifacts.
    """

    def __init__(self, job, service, *, head="", fork=False):
        self.job, self.service, self.temp = job, service, job.scratch / "runner temp"
        self.temp.mkdir()
        self.summary = self.temp / "summary.md"
        self.context = {
            "runner.temp": str(self.temp),
            "github.base_ref": "main",
            "github.repository": "team/project",
            "github.run_id": job.scratch.name,
            "github.token": "dummy-token",
            "github.event.pull_request": "yes",
            "github.event.pull_request.number": "7",
            "github.event.pull_request.head.sha": head or job.git("rev-parse", "HEAD"),
            "github.event.pull_request.head.repo.full_name": "stranger/project" if fork else "team/project",
        }
        self.env = {
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_ACTION_PATH": str(CHECKOUT),
            "GITHUB_SERVER_URL": "https://github.invalid",
            "GITHUB_STEP_SUMMARY": str(self.summary),
        }

    def preinstalled(self):
        (self.temp / "deepreview").mkdir()
        (self.temp / "deepreview/venv").symlink_to(sys.prefix)
        return self

    def run(self, **inputs):
        for name, described in ACTION["inputs"].items():
            default = self._filled(described.get("default", ""))
            self.context[f"inputs.{name}"] = inputs.pop(name.replace("-", "_"), default)
        assert not inputs
        status, self.log = 0, ""
        for step in ACTION["runs"]["steps"]:
            condition = step.get("if", "True")
            outputs, outcome = {}, "skipped"
            if (status == 0 or "always()" in condition) and self._value(condition):
                code, outputs = self._shell(step) if "run" in step else (0, self._stand_in(step) or {})
                status, outcome = status or code, "failure" if code else "success"
            self.context[f"steps.{step.get('id')}.outcome"] = outcome
            self.context |= {f"steps.{step.get('id')}.outputs.{name}": value for name, value in outputs.items()}
        print(self.log)
        outputs = {name: self._filled(described["value"]) for name, described in ACTION["outputs"].items()}
        return SimpleNamespace(status=status, log=self.log, **outputs)

    def _value(self, expression):
        python = re.sub(r"\b(?:inputs|github|steps|runner)\.[\w.-]+", r"get('\g<0>', '')", expression)
        python = python.replace("&&", "and").replace("||", "or")
        return eval(python, {"get": self.context.get, "null": "", "always": lambda: True})

    def _filled(self, text):
        def spelled(found):
            value = self._value(found[1])
            return str(value).lower() if isinstance(value, bool) else value

        return re.sub(r"\$\{\{ (.*?) \}\}", spelled, str(text))

    def _shell(self, step):
        outputs = self.temp / "outputs"
        outputs.write_text("")
        own = {name: self._filled(value) for name, value in step.get("env", {}).items()}
        machine = installer_env() if "PYTHON" in own else self.job.env
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=self.job.root / self._filled(step["working-directory"]),
            env={**machine, **self.env, **own, "GITHUB_OUTPUT": str(outputs)},
            capture_output=True,
            text=True,
            timeout=600,
        )
        self.log += done.stdout + done.stderr
        return done.returncode, dict(line.split("=", 1) for line in outputs.read_text().splitlines())

    def _stand_in(self, step):
        name = re.sub("[/-]", "_", step["uses"].removeprefix("actions/").partition("@")[0])
        return getattr(self, name)({key: self._filled(value) for key, value in step["with"].items()})

    def setup_python(self, _):
        return {"python-path": sys.executable}

    def cache_restore(self, given):
        saved = [folder for folder in self.service.glob("*") if folder.name.startswith(given["restore-keys"])]
        if saved:
            shutil.copytree(max(saved), given["path"], dirs_exist_ok=True)
        return {"cache-primary-key": given["key"]}

    def cache_save(self, given):
        shutil.copytree(given["path"], self.service / given["key"])

    def upload_artifact(self, given):
        (self.service / given["name"]).mkdir(parents=True)
        shutil.copy(given["path"], self.service / given["name"])

    def download_artifact(self, given):
        for artifact in self.service.glob(given["pattern"]):
            shutil.copytree(artifact, Path(given["path"]), dirs_exist_ok=True)
