import os

import pytest

from deepreview import api
from support.sandbox import AVERAGE, claim, rule_yaml


def test_planning_and_reviewing_from_python(repo, monkeypatch, capfd):
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in repo.env.items():
        monkeypatch.setenv(name, value)
    repo.land({".deepreview": rule_yaml()})
    repo.write({"stats.py": AVERAGE})
    options = api.Options(folder=repo.root, reviewers=(repo.reviewer(claim()).spec,))

    assert [task.files for task in api.plan(options).tasks] == [("stats.py",)]
    assert api.check(options).verdict == "APPROVE"
    result = api.review(options)
    assert (result.verdict, result.exit_code, result.findings[0].line) == ("REQUEST_CHANGES", 1, 3)
    assert capfd.readouterr() == ("", "")
    with pytest.raises(api.UsageError):
        api.review(api.Options(folder=repo.root, paths="stats.py"))
