"""What every command starts from: the change, the policy that judges it, and the cache."""

from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from deepreview.change.collect import Project
from deepreview.change.left_out import LeftOut
from deepreview.model.change import Change
from deepreview.model.options import Options
from deepreview.policy.config import ConfigFile, load_config
from deepreview.policy.deepreview_file import load_rules
from deepreview.policy.schemas import load_schemas
from deepreview.problems import Problem, UsageError
from deepreview.prompts.templates import prompt_version
from deepreview.store.cache import Cache, cache_folder
from deepreview.system.tree import Tree

if TYPE_CHECKING:
    from deepreview.model.dismissal import Dismissal
    from deepreview.model.rules import Contract
    from deepreview.policy.architecture import Architecture
    from deepreview.policy.fitness import Fitness

T = TypeVar("T")


class Workspace:
    """Rules and schemas load at once. The rest of the policy loads when it is first used, and adds to `problems`."""

    def __init__(
        self,
        options: Options,
        change: Change,
        policy_tree: Tree,
        config: ConfigFile,
        problems: list[Problem],
        project: Project | None = None,
    ):
        self._project = project
        self.options, self.change, self.policy_tree, self.config = options, change, policy_tree, config
        self.problems = [*change.problems, *problems]
        touched = {
            name for file in (*change.files, *change.withheld) for name in (file.path, file.renamed_from) if name
        }
        rules = self._noting(load_rules(policy_tree, touched))
        self.schemas = load_schemas(policy_tree, touched)
        self.problems += self.schemas.problems
        self.rules = [*rules, *self.schemas.rules]
        self.policy_paths = set(policy_tree.resolved)
        self.cache = Cache(cache_folder(change.root, change.repository, options.cache_dir), prompt_version)

    def _noting(self, loaded: tuple[T, list[Problem]]) -> T:
        self.problems += loaded[1]
        return loaded[0]

    @cached_property
    def branch_change(self) -> Change:
        """All of the work, whatever the run's scope. Open findings are about this."""
        change, options = self.change, self.options
        is_narrowed = change.scope.name != "branch" or change.named or change.unnamed or options.base
        if not change.repository or (self._project and not is_narrowed):
            return change
        project = self._project or Project(Options(folder=options.folder, cache_dir=options.cache_dir))
        try:
            return project.collect_branch(self.config.base)
        except UsageError:
            # It is past the size limit, or the config's base is not here.
            return change

    @cached_property
    def left_out(self) -> LeftOut:
        return LeftOut(self.config.exclude)

    @cached_property
    def architecture(self) -> "Architecture":
        from deepreview.policy.architecture import load_architecture

        return self._noting(load_architecture(self.policy_tree))

    @cached_property
    def fitness(self) -> "Fitness":
        from deepreview.policy.fitness import load_fitness

        return self._noting(load_fitness(self.policy_tree))

    @cached_property
    def contracts(self) -> "list[Contract]":
        from deepreview.policy.contracts import load_contracts

        return self._noting(load_contracts(self.policy_tree, self.options.contract, self.change))

    @cached_property
    def dismissals(self) -> "tuple[Dismissal, ...]":
        from deepreview.policy.dismissals import load_dismissals

        return self._noting(load_dismissals(self.policy_tree))


def open_workspace(options: Options, *, needs_change: bool = True, project: Project | None = None) -> Workspace:
    """With `needs_change` false the whole project is the subject, so a missing base is no error."""
    options = replace(options, base_policy=options.base_policy or options.untrusted)
    project = project or Project(options)
    policy_tree, config, problems = read_config(project, options)
    change = project.collect(options.base or config.base, needs_change=needs_change)
    uses_config_base = needs_change and config.base and not options.base and not options.commits
    if uses_config_base and not change.files and change.scope.base == change.head:
        problems.append(Problem("warning", f"The config's base, {config.base}, already holds all of this branch."))
    return Workspace(options, change, policy_tree, config, problems, project)


def read_config(project: Project, options: Options) -> tuple[Tree, ConfigFile, list[Problem]]:
    """The tree that policy comes from, and its config with the limits that flags set laid over it."""
    tree = _base_policy(project, options) if options.base_policy or options.untrusted else project.policy_tree
    config, problems = load_config(tree)
    flags = {
        name: getattr(options, name) for name in ("jobs", "timeout", "max_calls", "max_tokens", "block_on", "quorum")
    }
    return tree, replace(config, **{name: value for name, value in flags.items() if value is not None}), problems


def open_cache(options: Options) -> tuple[Project, Cache]:
    """For the commands that only record something."""
    project = Project(options)
    return project, Cache(cache_folder(project.root, project.repository, options.cache_dir), prompt_version)


def _base_policy(project: Project, options: Options) -> Tree:
    """The tip of the base branch. The change's own config has no say in which branch that is."""

    def tip(name: str | None) -> Tree:
        base = project.base_branch(name)
        if not (project.repository and base and base.commit):
            shallow = project.repository and project.repository.shallow
            fetch = " This clone is shallow: run `git fetch --unshallow` and fetch that branch." if shallow else ""
            raise UsageError(f"There is no base branch to read the policy from. Name one with --base.{fetch}")
        return Tree.at_commit(project.repository, base.commit)

    if options.base:
        return tip(options.base)
    first = tip(load_config(None)[0].base)
    configured = load_config(first)[0].base
    return tip(configured) if configured else first
