import os

import pytest

from deepreview.change.collect import Project
from deepreview.change.left_out import LeftOut
from deepreview.model.options import Options


class Collector:
    """Collects the sandbox's change in this process, which is many times quicker than running the command."""

    def __init__(self, sandbox):
        self._sandbox = sandbox

    def project(self, **options):
        return Project(Options(**{"folder": self._sandbox.root, **options}))

    def __call__(self, **options):
        return self.project(**options).collect(options.get("base"))

    def paths(self, **options):
        return [file.path for file in self(**options).files]

    def left_out(self, **options):
        reasons = {file.path: LeftOut(()).reason(file) for file in self(**options).files}
        return {path: reason for path, reason in reasons.items() if reason}


@pytest.fixture
def collect(folder, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("GIT_", "XDG_")):
            monkeypatch.delenv(name)
    for name in ("HOME", "GIT_CEILING_DIRECTORIES", "GIT_CONFIG_NOSYSTEM"):
        monkeypatch.setenv(name, folder.env[name])
    return Collector(folder)
