"""`.deepreview` files."""

import posixpath
import re
import shlex
from collections.abc import Collection

from msgspec import Struct, field

from deepreview.model.rules import CacheMode, Cadence, Rule, Strategy
from deepreview.policy.files import load_references, load_yaml, named_file
from deepreview.policy.shapes import Glob, decode
from deepreview.policy.yaml_file import MAX_POLICY_BYTES, PolicyError, Value
from deepreview.problems import Level, Problem
from deepreview.system.tree import Tree
from deepreview.text.secrets import without_keys

FILE_NAME = ".deepreview"


class Strict(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Lifecycle(Strict, frozen=True):
    cadence: Cadence = "change_cycle"


class Match(Strict, frozen=True):
    include: tuple[Glob, ...]
    exclude: tuple[Glob, ...] = ()


class InstructionsFile(Strict, frozen=True):
    file: str


class Cache(Strict, frozen=True):
    invalidates_on: CacheMode = "file_content"


class ReferenceFile(Strict, frozen=True):
    path: str
    description: str = ""


class AdditionalContext(Strict, frozen=True):
    all_changed_filenames: bool = False
    unchanged_matching_files: bool = False


class Review(Strict, frozen=True):
    strategy: Strategy
    instructions: str | InstructionsFile
    agent: dict[str, str] = field(default_factory=dict)
    cache: Cache = Cache()
    precomputed_info_for_reviewer_bash_command: str | None = None
    reference_files: tuple[ReferenceFile | str, ...] = ()
    additional_context: AdditionalContext = AdditionalContext()


class RuleDefinition(Strict, frozen=True):
    description: str
    match: Match
    review: Review
    lifecycle: Lifecycle = Lifecycle()


def load_rules(tree: Tree, changed: Collection[str] | None) -> tuple[list[Rule], list[Problem]]:
    """Every rule that loads. A broken file is an error if a changed path lies beneath it, or if `changed` is None."""
    rules: list[Rule] = []
    problems = []
    for path in sorted(path for path in tree.entries if FILE_NAME in path and posixpath.basename(path) == FILE_NAME):
        if errors := _load_file(tree, path, rules):
            folder = path.removesuffix(FILE_NAME)
            level: Level = "error" if changed is None or any(p.startswith(folder) for p in changed) else "warning"
            problems += [error.problem(level) for error in errors]
    return rules, problems


def _load_file(tree: Tree, path: str, rules: list[Rule]) -> list[PolicyError]:
    errors = []
    seen: dict[str, Value] = {}
    try:
        for name, value in load_yaml(tree, path).entries():
            try:
                if seen.setdefault(name, value) is not value:
                    raise value.repeats(seen[name])
                rules.append(_rule(tree, name, value))
            except PolicyError as error:
                errors.append(error)
    except PolicyError as error:
        errors.append(error)
    return errors


def _rule(tree: Tree, name: str, value: Value) -> Rule:
    review_block = value.at("review")
    if (depth := review_block.at("review_depth")).node:
        raise depth.error("'review_depth' belongs in a review block of job.yml, and not in a .deepreview rule.")
    definition = decode(value, RuleDefinition)
    review = definition.review
    if not definition.match.include:
        raise value.at("match", "include").error("'include' needs at least one glob.")
    instructions, instructions_file, instructions_digest = _instructions(tree, review, review_block)
    references = [ReferenceFile(item) if isinstance(item, str) else item for item in review.reference_files]
    folder, match = _within_reach(definition.match, value.at("match"))
    return Rule(
        name=name,
        description=definition.description,
        instructions=instructions,
        instructions_file=instructions_file,
        instructions_digest=instructions_digest,
        source=value.path,
        line=value.line,
        folder=folder,
        include=match.include,
        exclude=match.exclude,
        strategy=review.strategy,
        cadence=definition.lifecycle.cadence,
        invalidates_on=review.cache.invalidates_on,
        references=load_references(
            tree,
            ((item.path, item.description, review_block.at("reference_files", n)) for n, item in enumerate(references)),
        ),
        agent=review.agent,
        precompute=_command(tree, review.precomputed_info_for_reviewer_bash_command, review_block),
        all_changed_filenames=review.additional_context.all_changed_filenames,
        unchanged_matching_files=review.additional_context.unchanged_matching_files,
    )


def _within_reach(match: Match, where: Value) -> tuple[str, Match]:
    """The folder that the globs are relative to. If one starts with `..`, all are rewritten from the root."""
    folder = posixpath.dirname(where.path)
    if not any(glob.startswith("../") for glob in (*match.include, *match.exclude)):
        return folder, match
    literal = re.sub(r"[][*?{}\\]", r"\\\g<0>", folder)
    include, exclude = (
        tuple(posixpath.normpath(f"./{literal}/{glob}") + "/" * glob.endswith("/") for glob in globs)
        for globs in (match.include, match.exclude)
    )
    if any(glob.startswith("../") for glob in (*include, *exclude)):
        raise where.error("A glob leads out of the project.")
    return "", Match(include, exclude)


def _instructions(tree: Tree, review: Review, block: Value) -> tuple[str, str | None, str]:
    if isinstance(review.instructions, str):
        if not review.instructions.strip():
            raise block.at("instructions").error("'instructions' is empty.")
        return review.instructions, None, ""
    where = block.at("instructions", "file")
    path, blob = named_file(tree, review.instructions.file, where)
    if blob is None:
        raise where.error(f"The instructions file {path} does not exist. Its path is relative to the .deepreview file.")
    if tree.holds_secrets(path, blob.data):
        raise where.error(f"The instructions file {path} holds secrets, which go into no prompt.")
    if blob.kind != "text" or blob.size > MAX_POLICY_BYTES:
        raise where.error(f"The instructions file {path} must be readable UTF-8 text of 1 MB at most.")
    if not blob.text.strip():
        raise where.error(f"The instructions file {path} is empty.")
    return without_keys(blob.text), path, blob.digest


def _command(tree: Tree, command: str | None, block: Value) -> str | None:
    """As it runs from the root: a first word that names a file beside the `.deepreview` becomes its path."""
    if not command or not command.strip():
        return None
    first = re.match(r"""\s*(?:"([^"$`]+)"|'([^']+)'|([^\s;|&<>()"'$`]+))(?=[\s;|&<>]|$)""", command)
    word = first and (first[1] or first[2] or first[3])
    if not first or not word or word.startswith(("/", "~")):
        return command
    path, blob = named_file(tree, word, block.at("precomputed_info_for_reviewer_bash_command"))
    return shlex.quote(f"./{path}") + command[first.end() :] if blob else command
