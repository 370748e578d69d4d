"""Proposes `.deep-review/config.yaml`, naming the files in which the project has written down its standards."""

from deepreview.model.rules import Guideline
from deepreview.policy.config import PROJECT_CONFIG
from deepreview.policy.guidelines import BY_FOLDER, guideline_candidates, load_guidelines
from deepreview.setup.proposed import Proposed, yaml_list
from deepreview.setup.survey import Survey
from deepreview.text.strings import count


def propose_guidelines(survey: Survey) -> Proposed | None:
    guidelines = _found(survey)
    if not guidelines:
        return None
    facts = [f"{found.path} ({count(len(found.text), 'character')} more in each prompt)" for found in guidelines]
    comment = "# Reviewers read these files whole, and hold each change to them."
    return Proposed(PROJECT_CONFIG, "your written standards, as guidelines", facts, f"{comment}\n{_key(guidelines)}\n")


def guidelines_advice(survey: Survey) -> str | None:
    """For a project that has a config already, which `init` does not edit."""
    if PROJECT_CONFIG not in survey.change.tree or survey.config.guidelines or not (guidelines := _found(survey)):
        return None
    return f"To have reviewers read your written standards, add `{_key(guidelines)}` to {PROJECT_CONFIG}."


def _found(survey: Survey) -> list[Guideline]:
    """Those that a review could show: none that is empty, too long, outside the project or a copy of another."""
    tree = survey.change.tree
    guidelines, _ = load_guidelines(tree, guideline_candidates(tree.paths), ())
    return [guideline for guideline in guidelines if guideline.path != BY_FOLDER]


def _key(guidelines: list[Guideline]) -> str:
    return f"guidelines: {yaml_list([guideline.path for guideline in guidelines])}"
