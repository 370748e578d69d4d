"""Combines the reviewers' answers to each criterion of a contract."""

from collections import defaultdict
from collections.abc import Sequence

from deepreview.model.answers import Answer, CriterionAnswer, CriterionStatus
from deepreview.model.results import ContractResult, CriterionResult
from deepreview.model.rules import Contract, Criterion

_FOR_A_PERSON = "For a person to confirm."


def judge_contracts(contracts: Sequence[Contract], answers: Sequence[Answer]) -> list[ContractResult]:
    given = defaultdict(list)
    for entry in (entry for answer in answers for entry in answer.criteria):
        # With one contract there is no doubt which is meant.
        slice_name = entry.slice or (contracts[0].slice if len(contracts) == 1 else "")
        given[slice_name.lower(), entry.id.lower()].append(entry)
    return [
        ContractResult(
            slice=contract.slice,
            title=contract.title,
            criteria=tuple(_judge(contract, c, given[contract.slice.lower(), c.id.lower()]) for c in contract.criteria),
        )
        for contract in contracts
    ]


def answers_every_criterion(contracts: Sequence[Contract], answer: Answer) -> bool:
    return all(criterion.status for result in judge_contracts(contracts, [answer]) for criterion in result.criteria)


def _judge(contract: Contract, criterion: Criterion, given: Sequence[CriterionAnswer]) -> CriterionResult:
    status, evidence = _combined(criterion, given, demanded=contract.demanded)
    return CriterionResult(
        id=criterion.id,
        status=status,
        evidence=evidence,
        description=criterion.description,
        verification=criterion.verification,
    )


def _combined(
    criterion: Criterion, given: Sequence[CriterionAnswer], *, demanded: bool
) -> tuple[CriterionStatus | None, str]:
    if criterion.verification == "manual":
        return "SKIP", _FOR_A_PERSON
    # SKIP is an abstention, and not a disagreement.
    votes = [entry for entry in given if entry.status != "SKIP"]
    if len({vote.status for vote in votes}) > 1:
        return "PARTIAL", " ".join(
            ["The reviewers disagree.", *dict.fromkeys(f"{v.status}: {v.evidence}" for v in votes)]
        )
    if votes:
        return votes[0].status, votes[0].evidence
    if criterion.verification == "mixed" or (given and not demanded):
        return "SKIP", given[0].evidence if given else _FOR_A_PERSON
    return None, "No reviewer judged it."
