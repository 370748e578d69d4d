"""The sections of a prompt that say what to judge by: the rule, guidelines, references and contracts."""

import posixpath
from collections.abc import Iterator

from deepreview.model.rules import Contract, Guideline, Reference, Section
from deepreview.model.task import Task
from deepreview.prompts.sections import PromptSection, paragraphs
from deepreview.prompts.templates import wording
from deepreview.text.strings import code_span, fenced, one_line


def policy_sections(task: Task) -> list[PromptSection]:
    rule = task.rule
    references = [wording("references"), *map(_reference, rule.references)] if rule.references else []
    contracts = [wording("contracts_heading"), wording("contracts"), *map(_contract, task.contracts)]
    return [
        PromptSection("instructions", paragraphs(*_instructions(task))),
        PromptSection("guidelines", _guidelines(task)),
        PromptSection("references", paragraphs(*references, *map(show_section, rule.sections))),
        PromptSection("contracts", paragraphs(*contracts) if task.contracts else ""),
    ]


def show_section(section: Section) -> str:
    return paragraphs(f"## {section.title}", section.lead or wording("material"), fenced(section.text))


def _instructions(task: Task) -> Iterator[str]:
    rule = task.rule
    yield wording("rule", name=code_span(rule.name))
    if rule.source:
        subject = one_line(task.files[0].path) if len(task.files) == 1 else wording("rule_subject")
        instructions = rule.instructions.strip().replace("{file_path}", subject)
        yield wording("rule_source", source=code_span(rule.source))
        yield fenced(paragraphs(rule.description.strip(), instructions).strip())
    else:
        yield rule.instructions
    if rule.agent:
        yield wording("persona", personas=", ".join(map(code_span, dict.fromkeys(rule.agent.values()))))
    if task.focus:
        yield paragraphs(wording("focus"), fenced(task.focus))


def _guidelines(task: Task) -> str:
    """Only those for the files of this task, which may be a part of the change."""
    shown = [_guideline(guideline) for guideline in task.guidelines if guideline.covers(task.files)]
    return paragraphs(wording("guidelines"), *shown) if shown else ""


def _guideline(guideline: Guideline) -> str:
    template = "guideline_for_folder" if guideline.folder else "guideline"
    folder = code_span(posixpath.join(guideline.folder, ""))
    return paragraphs(wording(template, path=code_span(guideline.path), folder=folder), fenced(guideline.text))


def _reference(reference: Reference) -> str:
    description = reference.description.strip() and code_span(one_line(reference.description))
    body = f"[{reference.absence}]" if reference.text is None else fenced(reference.text)
    return paragraphs(f"### {code_span(reference.path)}", description, body)


def _contract(contract: Contract) -> str:
    lines = [wording("contract", slice=contract.slice, title=contract.title)]
    for criterion in contract.criteria:
        lines.append(f"- {criterion.id} ({criterion.verification}): {criterion.description.strip()}")
        lines += [f"  {wording('contract_prerequisite', text=text)}" for text in criterion.prerequisites]
    lead = wording("contract_demanded" if contract.demanded else "contract_offered")
    return paragraphs(lead, fenced("\n".join(lines)))
