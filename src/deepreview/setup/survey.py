"""What a project is like, as the real checks see it. Nothing is written, not even a cache."""

from collections import Counter
from functools import cached_property

from deepreview.change import collect
from deepreview.change.left_out import LeftOut
from deepreview.checks.import_graph import Imports
from deepreview.checks.naming import check_naming
from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.project import Project
from deepreview.checks.run import DUPLICATE, NAMING, check_names, run_checks
from deepreview.checks.written import written_files
from deepreview.code.file_kinds import inline_test_lines, is_test
from deepreview.code.languages import language_of
from deepreview.model.options import Options
from deepreview.policy.architecture import Architecture, Convention
from deepreview.policy.fitness import Fitness
from deepreview.setup.history import History
from deepreview.setup.layers import Layers, find_layers
from deepreview.workspace import read_config

_SIDE_FOLDERS = frozenset({"examples", "example", "samples", "docs", "benchmarks", "benches", "scripts"})
_LINE_LIMITS = (300, 400, 500, 750, 1000, 1500, 2000)
_CONVENTIONS: tuple[Convention, ...] = ("snake_case", "camelCase", "PascalCase")


class Survey:
    def __init__(self, options: Options) -> None:
        project = collect.Project(options)
        _, self.config, _ = read_config(project, options)
        self.change = project.collect(None, needs_change=False)
        self._left_out = LeftOut(self.config.exclude).by_name
        self._project = Project(self.change, True, self._left_out)
        self.paths = [path for path in self._project.now.paths if not self._left_out(path)]
        self._sources = [path for path in self.paths if language_of(path) and self.is_designed(path)]
        self.paths_without_tests = [path for path in self.paths if not is_test(path)]
        self.languages = Counter(language for path in self.paths if (language := language_of(path)))

    def is_designed(self, path: str) -> bool:
        """Whether this is code whose shape the project's people choose."""
        return not (is_test(path) or self._project.is_generated(path) or self._project.is_boilerplate(path))

    @cached_property
    def history(self) -> History:
        return History(self._project)

    @cached_property
    def layers(self) -> Layers:
        graph = Imports(self._project).now
        product = (path for path in self._sources if path.partition("/")[0] not in _SIDE_FOLDERS)
        # An import of a whole package counts once, however many files that has.
        imports = {(path, edge.unit): edge.target for path in product for edge in graph.edges(path)}
        pairs = [
            (path, target)
            for (path, _), target in imports.items()
            if not (is_test(target) or self._project.is_generated(target))
        ]
        return find_layers(self._sources, pairs)

    @cached_property
    def naming(self) -> Convention | None:
        """The convention of the main language, if nine in ten of its names keep to one."""
        main = next((language for language, _ in self.languages.most_common(1)), None)
        only_main = Project(self.change, True, lambda p: self._left_out(p) if language_of(p) == main else "other")
        strays = {
            convention: sum(finding.severity == "warning" for finding in check_naming(only_main, convention).findings)
            for convention in _CONVENTIONS
        }
        best = min(strays, key=strays.__getitem__)
        return best if 9 * strays[best] < max(strays.values()) else None

    @cached_property
    def line_limits(self) -> list[int]:
        """The round numbers that nine in ten source files keep to, lowest first."""
        lengths = []
        for path, text in written_files(self._project, self._sources, []):
            lengths.append(text.count("\n") - len(inline_test_lines(path, text)))
        usual = sorted(lengths)[len(lengths) * 9 // 10] if lengths else 0
        return [limit for limit in _LINE_LIMITS if limit >= usual]

    def try_out(self, architecture: Architecture, fitness: Fitness) -> CheckOutcome:
        """What `check --all` would say of these rules today."""
        names = set(check_names(architecture, fitness)) - {DUPLICATE, NAMING}
        return run_checks(self._project, architecture, fitness, names)
