"""The exact part of DeepSchemas: JSON Schemas and verification commands."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from threading import Event

from msgspec.structs import replace

from deepreview.checks.outcome import CheckOutcome
from deepreview.model.change import Change
from deepreview.model.results import Finding
from deepreview.policy.schemas import Schemas
from deepreview.policy.schemas_file import Schema
from deepreview.policy.schemas_json import JsonSchema, read_documents
from deepreview.policy.yaml_file import PolicyError
from deepreview.problems import Problem, Skipped
from deepreview.system.blob import Blob
from deepreview.system.parallel import in_parallel
from deepreview.system.process import Finished, run_process
from deepreview.system.tree import Tree
from deepreview.text.secrets import is_secret, without_credentials, without_keys
from deepreview.text.strings import count, one_line, printable

COMMAND_SECONDS = 30
_FILES_AT_ONCE = 4
_MAX_VIOLATIONS = 20
_MAX_OUTPUT_CHARACTERS = 4000
_WITHHELD = "The details are withheld, as the file holds secrets."

Found = Finding | Problem | Skipped


def schema_check_names(schemas: Schemas) -> list[str]:
    return sorted({schema.check_name for schema in schemas.schemas if schema.json_schemas or schema.commands})


def run_schema_checks(
    change: Change, schemas: Schemas, *, names: Collection[str], whole_project: bool, untrusted: bool
) -> CheckOutcome:
    chosen = [schema for schema in schemas.schemas if schema.check_name in names]
    return check_files(change.tree, change.tree.paths if whole_project else change.changed_files, chosen, untrusted)


def check_files(tree: Tree, paths: Sequence[str], schemas: Sequence[Schema], untrusted: bool = False) -> CheckOutcome:
    """Check each file against the schemas that cover it."""
    covering: dict[str, list[Schema]] = {}
    for schema in schemas:
        if schema.json_schemas or schema.commands:
            for path in filter(schema.covers, paths):
                covering.setdefault(path, []).append(schema)
    stop = Event()

    def check_file(path: str) -> list[Found]:
        return list(_check_file(tree, path, covering[path], untrusted, stop))

    return outcome_of(chain.from_iterable(in_parallel(check_file, sorted(covering), _FILES_AT_ONCE, stop.set)))


def outcome_of(found: Iterable[Found]) -> CheckOutcome:
    distinct = dict.fromkeys(found)
    return CheckOutcome(
        findings=tuple(item for item in distinct if isinstance(item, Finding)),
        problems=tuple(item for item in distinct if isinstance(item, Problem)),
        skipped=tuple(item for item in distinct if isinstance(item, Skipped)),
    )


def _check_file(tree: Tree, path: str, schemas: list[Schema], untrusted: bool, stop: Event) -> Iterator[Found]:
    blob = tree.blob(path)
    if blob is None:
        return
    if tree.holds_secrets(path):
        blob = replace(blob, encrypted=True)
    for schema in schemas:
        if blob.kind in ("symlink", "submodule"):
            yield Skipped(path, f"{schema.check_name} was not checked: a {blob.kind} is not followed")
            continue
        for json_schema in schema.json_schemas:
            yield from check_json_schema(schema.check_name, json_schema, path, blob)
        if schema.commands and untrusted:
            yield Skipped(path, f"the commands of {schema.check_name} were not run: the change is untrusted")
        elif schema.commands:
            yield from _run_commands(tree, schema, path, blob, stop)


def check_json_schema(rule: str, schema: JsonSchema, path: str, blob: Blob) -> Iterator[Finding | Problem]:
    """One finding if the file does not satisfy the schema, or one problem if that cannot be told."""
    try:
        validator = schema.validator
    except PolicyError as error:
        yield schema.home.problem(error)
        return
    if blob.kind == "unreadable" or len(blob.data) < blob.size:
        yield Problem("error", f"{rule} was not checked: the file is unreadable or too large.", path)
        return
    violations: list[tuple[int | None, str]] = []
    try:
        for document in read_documents(blob.data, path):
            for found in islice(validator.iter_errors(document.data), _MAX_VIOLATIONS + 1):
                place = "/".join(map(str, found.instance_path)) or "the top level"
                violations.append((document.line(found.instance_path), f"At {place}: {_brief(found.message)}"))
    except PolicyError as error:
        violations.append((error.line, error.message.replace("a policy file", "YAML that is checked")))
    except ValueError as error:
        violations.append((None, f"The data cannot be read as JSON values: {_brief(str(error))}"))
    if violations:
        lines = [text for _, text in violations[:_MAX_VIOLATIONS]]
        if len(violations) > _MAX_VIOLATIONS:
            lines.append("More violations are not listed: fix these and check again.")
        title = f"The file does not satisfy the JSON Schema in {schema.label}"
        yield _finding(rule, path, blob, title, "\n".join(lines), violations[0][0])


def _brief(message: str) -> str:
    """A message starts with the offending value, of any size, and ends with what is wrong with it."""
    line = one_line(without_keys(message))
    return line if len(line) <= 300 else f"{line[:100]}…{line[-200:]}"


def _run_commands(tree: Tree, schema: Schema, path: str, blob: Blob, stop: Event) -> Iterator[Finding | Problem]:
    try:
        with _on_disk(tree, path, blob) as argument:
            for number, command in enumerate(schema.commands, 1):
                if stop.is_set():
                    return
                done = run_process(["bash", "-c", command, "bash", argument], cwd=tree.root, timeout=COMMAND_SECONDS)
                if not done.ok:
                    title = f"Verification command {number} failed: {one_line(command, 60)}"
                    yield _finding(schema.check_name, path, blob, title, _account(done).replace(argument, path))
    except (OSError, ValueError) as error:
        yield Problem("error", f"The commands of {schema.check_name} could not be run: {error}", path)


@contextmanager
def _on_disk(tree: Tree, path: str, blob: Blob) -> Iterator[str]:
    """A path at which a command finds this content: a copy's, where the disk has other content than the index."""
    there = Tree(tree.root, {path: ""}).blob(path)
    if there and there.digest == blob.digest:
        yield f"./{path}" if path.startswith("-") else path
        return
    if len(blob.data) < blob.size:
        raise OSError("the staged file is too large to copy. Stage or undo its other edits.")
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="deepreview-") as folder:
        copy = Path(folder, path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(blob.data)
        copy.chmod(0o700 if blob.executable else 0o600)
        yield str(copy)


def _account(done: Finished) -> str:
    endings = {
        "timed_out": f"It was ended after {COMMAND_SECONDS} seconds.",
        "flooded": "It was ended for printing too much.",
    }
    output = without_keys("\n".join(filter(None, (done.stdout.strip(), done.stderr.strip()))))
    if len(output) > _MAX_OUTPUT_CHARACTERS:
        kept, cut = _MAX_OUTPUT_CHARACTERS // 2, count(len(output) - _MAX_OUTPUT_CHARACTERS, "character")
        output = f"{output[:kept]}\n[{cut} cut here. Run the command to see them.]\n{output[-kept:]}"
    return f"{endings.get(done.ending, f'It exited with status {done.status}.')}\n{output}".strip()


def _finding(rule: str, path: str, blob: Blob, title: str, detail: str, line: int | None = None) -> Finding:
    if blob.encrypted or is_secret(path, blob.data):
        detail, line = _WITHHELD, None
    detail = printable(without_credentials(detail))
    return Finding(rule=rule, path=path, line=line, severity="critical", title=title, detail=detail)
