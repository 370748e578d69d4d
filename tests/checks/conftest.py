import json

import pytest

from deepreview.change.collect import Project
from deepreview.change.left_out import LeftOut
from deepreview.checks.parse_cache import ParseCaches
from deepreview.checks.project import Project as CheckedProject
from deepreview.checks.run import check_names, run_checks
from deepreview.model.options import Options
from deepreview.policy.architecture import load_architecture
from deepreview.policy.fitness import load_fitness


@pytest.fixture
def check(repo, monkeypatch):
    """Runs the checks on `repo`, in this process. `rule` gives the fields of one fitness rule, with the id `r`."""
    for name, value in repo.env.items():
        monkeypatch.setenv(name, value)

    def run(rule=None, *, only=None, whole=False, entropy=False, **options):
        change = Project(Options(folder=repo.root, **options)).collect(None)
        if rule:
            rules = [{"id": "r", "severity": "required", **rule}]
            repo.write({".deep-review/fitness.json": json.dumps({"rules": rules})})
        policy = Project(Options(folder=repo.root)).policy_tree
        (architecture, problems), (fitness, more) = load_architecture(policy), load_fitness(policy)
        assert problems + more == []
        project = CheckedProject(change, whole, LeftOut([]).by_name, ParseCaches(repo.scratch / "cache"))
        names = ["fitness:r"] if rule else [only] if only else check_names(architecture, fitness)
        return run_checks(project, architecture, fitness, names, entropy=entropy)

    return run
