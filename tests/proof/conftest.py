import os
from pathlib import Path

import pytest
from msgspec.structs import replace

from deepreview.change.collect import Project
from deepreview.model.options import Options
from deepreview.policy.config import ConfigFile
from deepreview.proof.sandboxes import find_sandbox, folders_to_add
from deepreview.proof.script import Script
from deepreview.proof.trial import Runner
from deepreview.proof.versions import Versions
from deepreview.system.sandbox import Limits
from support.programs import program


@pytest.fixture
def boxed(repo):
    """A repository with bubblewrap on its PATH. TEST_BWRAP names another build of it, such as a distribution's."""
    repo.add_program(os.environ.get("TEST_BWRAP") or program("bwrap"), "bwrap")
    return repo


class Bench:
    """Runs scripts in this process, on the repository as it is when asked."""

    def __init__(self, repo, overlay, monkeypatch):
        self.repo, self.overlay, self._monkeypatch = repo, overlay, monkeypatch

    def runner(self, limits=None, config=None, **options):
        for name, value in self.repo.env.items():
            self._monkeypatch.setenv(name, value)
        config = config or ConfigFile()
        sandbox = find_sandbox(self.repo.root, config, limits or Limits(seconds=60))
        if not config.sandbox_command:
            assert sandbox.overlay or os.environ.get("TEST_BWRAP")
            sandbox = replace(sandbox, overlay=sandbox.overlay and self.overlay)
        change = Project(Options(folder=self.repo.root, **options)).collect(None)
        return Runner(sandbox, Versions(change, folders_to_add(config)))

    def run(self, shell, version="change", **settings):
        return self.runner(**settings).observe(Script("proof.sh", shell, ("bash", "proof.sh"), "SYMPTOM"), version)

    def output(self, shell, version="change", **settings):
        observed = self.run(shell, version, **settings)
        assert "could not be run" not in observed.account
        return observed.output


@pytest.fixture(params=["overlay", "copy"])
def bench(boxed, request, monkeypatch):
    return Bench(boxed, request.param == "overlay", monkeypatch)


@pytest.fixture
def overlay_bench(boxed, monkeypatch):
    return Bench(boxed, True, monkeypatch)


@pytest.fixture
def scratch_folder(tmp_path, monkeypatch):
    """Where sandboxes keep their temporary files."""
    folder = Path(tmp_path) / "temporary"
    folder.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    return folder
