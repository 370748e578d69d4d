"""Sprint contracts: `.deep-review/contracts/SLICE-NNN.yaml`."""

import posixpath
from typing import Any, Literal

from msgspec import Struct

from deepreview.model.change import Change
from deepreview.model.rules import Contract, Criterion
from deepreview.policy.files import load_yaml
from deepreview.policy.shapes import decode
from deepreview.policy.yaml_file import PolicyError
from deepreview.problems import Problem, UsageError, suggestion
from deepreview.system.tree import Tree

FOLDER = ".deep-review/contracts"

_SKIPPED = "This contract is skipped. "


class CriterionEntry(Struct, frozen=True):
    id: str
    description: str
    verification: Literal["auto", "manual", "mixed"] = "auto"
    prerequisites: tuple[str, ...] = ()
    status: Any = None
    evidence: Any = None


class ContractFile(Struct, frozen=True):
    criteria: tuple[CriterionEntry, ...]
    version: Literal[1] = 1
    slice: str = ""
    title: str = ""
    source_plan: str = ""
    created_at: str = ""
    status: Literal["active", "archived"] = "active"


def load_contracts(tree: Tree, asked: str | None, change: Change | None = None) -> tuple[list[Contract], list[Problem]]:
    """The contracts to judge. `asked` is a slice's name, "" for every active one, or None if none was asked for."""
    contracts, problems = _load(tree, asked)
    errors = _broken_by(change) if change and touches_contracts(change) else []
    broken = {error.path for error in errors}
    return contracts, [*errors, *(problem for problem in problems if problem.path not in broken)]


def touches_contracts(change: Change) -> bool:
    return any(posixpath.dirname(file.path) == FOLDER for file in (*change.files, *change.withheld))


def _broken_by(change: Change) -> list[Problem]:
    """A contract that is skipped goes unjudged, so breaking one must not be a way to pass."""
    _, faults = _load(change.tree, None)
    if not (faults and change.repository and change.scope.base):
        return []
    base = Tree.at_commit(change.repository, change.scope.base)
    loaded = set(_contract_files(base)) - {fault.path for fault in _load(base, None)[1]}
    loaded |= {file.path for file in (*change.files, *change.withheld) if file.renamed_from in loaded}
    errors = []
    for fault in faults:
        if fault.path in loaded:
            message = (
                f"The change breaks this contract, which loads at the base. {fault.message.removeprefix(_SKIPPED)}"
            )
            errors.append(Problem("error", message, fault.path, fault.line))
    return errors


def _load(tree: Tree, asked: str | None) -> tuple[list[Contract], list[Problem]]:
    contracts: dict[str, Contract] = {}
    problems, known = [], []
    for path in _contract_files(tree):
        names = [posixpath.basename(path).rpartition(".")[0]]
        try:
            contract, archived = _contract(tree, path, names[0], demanded=asked is not None)
            names.append(contract.slice)
            if contract.slice in contracts and not archived:
                raise PolicyError(path, 1, f"{contract.slice} is also defined in {contracts[contract.slice].path}.")
        except PolicyError as error:
            if asked and asked.lower() in map(str.lower, names):
                raise UsageError(f"The contract {asked} is broken. {error}") from None
            problems.append(Problem("warning", _SKIPPED + error.message, path, error.line))
            continue
        known += names
        if asked and asked.lower() not in map(str.lower, names):
            continue
        if not archived:
            contracts[contract.slice] = contract
        elif asked:
            problems.append(Problem("warning", f"{contract.slice} is archived, so it is not judged.", path, 1))
    if asked and asked.lower() not in map(str.lower, known):
        raise UsageError(f"There is no contract {asked} in {FOLDER}/. {suggestion(asked, set(known))}")
    if asked == "" and not contracts:
        raise UsageError(" ".join([f"There is no active contract in {FOLDER}/.", *map(str, problems)]))
    return list(contracts.values()), problems


def _contract_files(tree: Tree) -> list[str]:
    paths = {path for path in tree.under(FOLDER) if posixpath.dirname(path) == FOLDER}
    if tree.open_unlisted:
        # Many teams have git ignore the whole of `.deep-review/`.
        paths.update(f"{FOLDER}/{file.name}" for file in (tree.root / FOLDER).glob("*"))
    return sorted(path for path in paths if path.endswith((".yaml", ".yml")))


def _contract(tree: Tree, path: str, stem: str, *, demanded: bool) -> tuple[Contract, bool]:
    value = load_yaml(tree, path)
    file = decode(value, ContractFile)
    if not file.criteria and file.status == "active":
        raise value.at("criteria").error("It has no criteria.")
    seen = set()
    for position, entry in enumerate(file.criteria):
        if entry.id.lower() in seen:
            raise value.at("criteria", position).error(f"Two criteria have the id '{entry.id}'.")
        seen.add(entry.id.lower())
    criteria = tuple(Criterion(c.id, c.description, c.verification, c.prerequisites) for c in file.criteria)
    return Contract(file.slice or stem, file.title, criteria, path, demanded), file.status == "archived"
