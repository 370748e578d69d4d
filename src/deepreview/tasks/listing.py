"""The rules that a project has."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from deepreview.change.collect import Project
from deepreview.change.named import from_root, named_paths
from deepreview.model.options import Options
from deepreview.model.rules import CacheMode, Cadence, Rule, Strategy
from deepreview.policy.deepreview_file import load_rules
from deepreview.policy.schemas import load_schemas
from deepreview.problems import Problem, UsageError, suggestion
from deepreview.system.tree import Tree
from deepreview.text.globs import Globs
from deepreview.workspace import read_config

DEFAULT_PERSONA = "deepwork-reviewer"


class ListedRule(Struct, frozen=True, kw_only=True):
    name: str
    description: str
    defining_file: str
    strategy: Strategy
    cadence: Cadence
    cache_invalidates_on: CacheMode
    include_patterns: tuple[str, ...]
    exclude_patterns: tuple[str, ...]
    reviewer: str


class Listing(Struct, frozen=True, kw_only=True):
    version: int = 1
    rules: tuple[ListedRule, ...]
    problems: tuple[Problem, ...]


def list_rules(options: Options, *, must_exist: bool = True) -> Listing:
    """The rules of `options.cadence`; with `options.paths`, those that match one of them."""
    project = Project(replace(options, paths=()))
    tree, _, config_problems = read_config(project, options)
    rules, problems = load_rules(tree, None)
    schemas = load_schemas(tree, None)
    rules = _chosen([*rules, *schemas.rules], options)
    if not rules and options.cadence != "all":
        problems.append(Problem("warning", f"No rule has the cadence {options.cadence}."))
    if options.paths:
        if must_exist:
            named_paths(options.paths, project.folder, project.root)
        named = [from_root(path, project.folder, project.root) for path in options.paths]
        files = [file for path in named for file in project.policy_tree.under(path) or [path]]
        rules = [rule for rule in rules if Globs(rule.include, rule.exclude, rule.folder).filter(files)]
    idle = [problem for rule in rules for problem in _idle_globs(rule, project.policy_tree)]
    return Listing(rules=tuple(map(_listed, rules)), problems=(*config_problems, *problems, *schemas.problems, *idle))


def _chosen(rules: Sequence[Rule], options: Options) -> list[Rule]:
    names = {rule.name for rule in rules}
    for name in options.rules:
        if name not in names:
            raise UsageError(f"There is no rule named '{name}'. {suggestion(name, names)}")
    return [r for r in rules if (r.name in options.rules if options.rules else options.cadence in ("all", r.cadence))]


def _idle_globs(rule: Rule, tree: Tree) -> Iterator[Problem]:
    paths = tree.under(rule.folder)
    for glob in rule.include:
        if not any(map(Globs([glob], folder=rule.folder).matches, paths)):
            message = f"The glob '{glob}' of rule {rule.name} matches no file. {_likely_cause(glob, rule.folder)}"
            yield Problem("warning", message.strip(), rule.source, rule.line)


def _likely_cause(glob: str, folder: str) -> str:
    if glob.startswith("!"):
        return "To leave files out, list them under 'exclude'."
    if "\\" in glob:
        return "Folders are separated by /, on every system."
    if folder:
        return f"It is relative to {folder}/."
    return "" if "/" in glob else f"For every folder, write '**/{glob}'."


def _listed(rule: Rule) -> ListedRule:
    return ListedRule(
        name=rule.name,
        description=rule.description,
        defining_file=f"{rule.source}:{rule.line}",
        strategy=rule.strategy,
        cadence=rule.cadence,
        cache_invalidates_on=rule.invalidates_on,
        include_patterns=rule.include,
        exclude_patterns=rule.exclude,
        reviewer=rule.agent.get("pi") or next(iter(rule.agent.values()), DEFAULT_PERSONA),
    )
