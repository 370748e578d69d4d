"""The files that `init` proposes, and writing them."""

import os
from collections.abc import Callable, Collection
from importlib.resources import files
from pathlib import Path

from deepreview.policy.architecture import ARCHITECTURE_PATH
from deepreview.policy.config import PROJECT_CONFIG
from deepreview.policy.deepreview_file import FILE_NAME
from deepreview.policy.fitness import FITNESS_PATH
from deepreview.policy.yaml_file import parse_yaml
from deepreview.problems import UsageError, suggestion
from deepreview.setup.ci_workflow import propose_workflow
from deepreview.setup.propose_architecture import propose_architecture
from deepreview.setup.propose_fitness import propose_fitness
from deepreview.setup.propose_guidelines import propose_guidelines
from deepreview.setup.proposed import Proposed, Trial
from deepreview.setup.survey import Survey
from deepreview.system.disk import project_folder
from deepreview.text.globs import Globs

Proposer = Callable[[Survey], Proposed | None]


def existing(survey: Survey) -> list[str]:
    return [path for path in _proposers(survey) if os.path.lexists(survey.change.root / path)]


def propose(survey: Survey, only: Collection[str] = ()) -> list[Proposed]:
    """The files that the project lacks, and that there is something to put in."""
    proposers, kept = _proposers(survey), existing(survey)
    for path in only:
        if path not in proposers:
            raise UsageError(f"--only: init does not write '{path}'. {suggestion(path, proposers)}")
    wanted = [path for path in proposers if path not in kept and (path in only or not only)]
    return list(filter(None, (proposers[path](survey) for path in wanted)))


def write(root: Path, file: Proposed) -> bool:
    """False if the file has come to exist since it was proposed. It is then left alone."""
    folder, _, name = file.path.rpartition("/")
    target = (project_folder(root, folder) if folder else root) / name
    try:
        stream = target.open("x", encoding="utf-8")
    except FileExistsError:
        return False
    try:
        with stream:
            stream.write(file.text)
    except BaseException:
        target.unlink()
        raise
    return True


def _proposers(survey: Survey) -> dict[str, Proposer]:
    proposers: dict[str, Proposer] = {
        ARCHITECTURE_PATH: propose_architecture,
        FITNESS_PATH: propose_fitness,
        FILE_NAME: _review_rules,
        PROJECT_CONFIG: propose_guidelines,
    }
    if workflow := propose_workflow(survey.change.repository):
        proposers[workflow.path] = lambda _: workflow
    return proposers


def _review_rules(survey: Survey) -> Proposed | None:
    """Those paragraphs of the stock whose rule has files to look at here."""
    heading, *stock = files(__package__).joinpath("stock_rules.yaml").read_text("utf-8").strip().split("\n\n")
    facts, paragraphs, trials = [], [], []
    for paragraph in stock:
        [(name, rule)] = parse_yaml(paragraph.encode(), FILE_NAME).plain().items()
        globs = Globs(rule["match"]["include"], rule["match"].get("exclude", ()))
        if globs.filter(survey.paths_without_tests):
            facts.append(f"{name}: {rule['description']}")
            paragraphs.append(paragraph)
            trials.append(Trial(name, survey.history.touching(globs), "asked a model"))
    if not facts:
        return None
    text = "\n\n".join([heading, *paragraphs]) + "\n"
    return Proposed(
        FILE_NAME, "rules for a model, about one call each when their files change", facts, text, tuple(trials)
    )
