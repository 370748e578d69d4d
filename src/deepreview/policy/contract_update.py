"""Writes each criterion's `status` and `evidence` back into its contract, leaving every other character as it is."""

import json
from pathlib import Path

import yaml
from yaml import CollectionNode, MappingNode, Node

from deepreview.model.results import ContractResult
from deepreview.policy.contracts import FOLDER
from deepreview.policy.yaml_file import PolicyError, Value, parse_yaml
from deepreview.system.disk import project_folder, write_atomically
from deepreview.text.strings import one_line

# Where to start and end in the text, and what to put there.
Patch = tuple[int, int, str]


def update_contract(root: Path, path: str, result: ContractResult) -> None:
    """Raises PolicyError, and writes nothing, unless the file would come out with only those fields changed."""
    file = project_folder(root, FOLDER) / Path(path).name
    if file.is_symlink() or not file.exists():
        raise PolicyError(path, 1, "The results were not written: the contract is not a plain file in the work tree.")
    content = file.read_bytes()
    expected = parse_yaml(content, path)
    # A manual criterion's recorded result is a person's, so it stays.
    recorded = {_id_of(entry) for entry in expected.at("criteria").items() if not entry.at("status").empty}
    results = {
        criterion.id: {"status": criterion.status, "evidence": one_line(criterion.evidence)}
        for criterion in result.criteria
        if criterion.status and not (criterion.verification == "manual" and criterion.id in recorded)
    }
    try:
        updated = _patched(content.decode(), path, results).encode()
    except UnicodeDecodeError:
        raise PolicyError(path, 1, "The results were not written: the contract is not UTF-8.") from None
    wanted = expected.plain()
    wanted["criteria"] = [entry.plain() | results.get(_id_of(entry), {}) for entry in expected.at("criteria").items()]
    if parse_yaml(updated, path).plain() != wanted:
        raise PolicyError(path, 1, "The results were not written: the criteria are not a plain list without aliases.")
    write_atomically(file, updated)


def _id_of(entry: Value) -> str:
    return str(getattr(entry.at("id").node, "value", ""))


def _patched(text: str, path: str, results: dict[str, dict[str, str]]) -> str:
    # The Python loader, as its marks are positions in this very string.
    top = Value(path, yaml.compose(text, Loader=yaml.SafeLoader))
    patches = [
        patch
        for entry in top.at("criteria").items()
        if isinstance(entry.node, MappingNode)
        for patch in _patches(text, entry.node, results.get(_id_of(entry), {}))
    ]
    for start, end, replacement in sorted(patches, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def _patches(text: str, entry: MappingNode, fields: dict[str, str]) -> list[Patch]:
    written = {
        name: value if name == "status" else json.dumps(value, ensure_ascii=False) for name, value in fields.items()
    }
    patches = []
    for key, node in entry.value:
        if key.value in written:
            colon = text.index(":", key.end_mark.index) + 1
            patches.append((colon, max(colon, _end(text, node)), f" {written.pop(key.value)}"))
    if written:
        position = _end(text, entry.value[-1][1])
        if entry.flow_style:
            separator = ", "
        else:
            separator = ("\r\n" if "\r\n" in text else "\n") + " " * entry.value[0][0].start_mark.column
            position += len(text[position:].partition("\n")[0].removesuffix("\r"))
        patches.append((position, position, "".join(f"{separator}{name}: {value}" for name, value in written.items())))
    return patches


def _end(text: str, node: Node) -> int:
    """Where a value's own text ends. A block's mark lies further on, past blank lines and comments."""
    if isinstance(node, CollectionNode) and not node.flow_style:
        last = node.value[-1]
        return _end(text, last[1] if isinstance(node, MappingNode) else last)
    return len(text[: node.end_mark.index].rstrip())
