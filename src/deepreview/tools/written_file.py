"""What an agent is told right after it writes a file. Hosts ask after every write, so "nothing" must come fast."""

import os
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from deepreview.change.named import from_root
from deepreview.policy.schemas import anonymous_target, example_list, load_schemas, requirement_list
from deepreview.policy.schemas_file import Schema
from deepreview.problems import UsageError
from deepreview.system.git import find_repository, project_root
from deepreview.text.strings import code_span, printable
from deepreview.tools.schemas import schema_tree


class Notice(Struct, frozen=True):
    """`message` is None when no schema applies."""

    message: str | None = None
    failed: bool = False


def check_written_file(folder: Path, path: str) -> Notice:
    repository = find_repository(folder)
    root = project_root(folder, repository)
    files = _names_in_project(path, folder, root)
    if not files:
        return Notice()
    # Writing a schema is the moment to hear that it does not load.
    tree = schema_tree(root, repository, [*files, *filter(None, map(anonymous_target, files))])
    loaded = load_schemas(tree, None)
    covering = [schema for schema in loaded.schemas if any(map(schema.covers, files))]
    broken = [
        problem
        for problem in loaded.problems
        if problem.level == "error" and (covering or problem.path in files or anonymous_target(problem.path or ""))
    ]
    if not covering and not broken:
        return Notice()

    from deepreview.checks.schemas import check_files
    from deepreview.workflows.feedback import describe_findings, describe_problems

    outcome = check_files(tree, files, covering)
    failures = [*describe_findings(outcome.findings), *describe_problems([*broken, *outcome.problems])]
    paragraphs = [*failures, *(_requirements(schema, files[0]) for schema in covering)]
    return Notice(printable("\n\n".join(paragraphs)), failed=bool(failures))


def _names_in_project(path: str, folder: Path, root: Path) -> list[str]:
    """The file as it was named and, if that is a symlink, the file that was really written."""
    names = []
    if os.path.isfile(folder / path):
        for name in (path, os.path.realpath(folder / path)):
            with suppress(UsageError):
                names.append(from_root(name, folder, root))
    return list(dict.fromkeys(names))


def _requirements(schema: Schema, path: str) -> str:
    lines = [f"{code_span(path)} is covered by the DeepSchema in {code_span(schema.source)}.", schema.instructions]
    if schema.requirements:
        lines += ["A review will hold it to these requirements:", requirement_list(schema.requirements)]
    if schema.references:
        lines += ["References:", *(f"- {reference.path}" for reference in schema.references)]
    if schema.examples:
        lines += ["Examples:", example_list(schema)]
    return "\n".join(filter(None, lines))
