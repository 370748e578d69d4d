"""The import graph, with and without the change. A language is read only when one of its files is asked about."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import NamedTuple

from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.project import Project, Snapshot
from deepreview.checks.rule import Check
from deepreview.code.imports.facts import Facts, Import, Resolver
from deepreview.code.imports.reading import READERS, read_imports
from deepreview.code.languages import language_of
from deepreview.problems import Level, Problem, Skipped
from deepreview.text.strings import count

_CACHE_VERSION = 3
_MAX_ALIAS_PROBLEMS = 5
# These import source files too, though the other checks do not count them as source.
_OTHER_IMPORTERS = {
    "mdx": "MDX",
    "coffee": "CoffeeScript",
    "gjs": "Ember template",
    "gts": "Ember template",
    "marko": "Marko",
    "res": "ReScript",
    "pyx": "Cython",
    "vb": "Visual Basic",
    "cr": "Crystal",
}


class Edge(NamedTuple):
    """`unit` is what the import names: the target, or its folder where a whole package is imported."""

    source: str
    line: int
    target: str
    unit: str
    type_only: bool
    deferred: bool


class Graph:
    def __init__(self, files: Snapshot, facts_of: Callable[[Snapshot, str], dict[str, Facts]]) -> None:
        self._resolver: Callable[[str], Resolver] = cache(
            lambda language: READERS[language].Resolver(files, facts_of(files, language))
        )
        self.edges = cache(self._find_edges)

    def _find_edges(self, source: str) -> list[Edge]:
        if not (resolver := self._resolver_for(source)):
            return []
        edges = []
        for wanted in resolver.facts[source].imports:
            for target in dict.fromkeys(resolver.resolve(source, wanted)):
                if target != source:
                    unit, type_only = resolver.unit(target, wanted), resolver.is_type_only(source, wanted)
                    edges.append(Edge(source, wanted.line, target, unit, type_only, wanted.deferred))
        return edges

    def unknown_aliases(self, source: str) -> list[Import]:
        resolver = self._resolver_for(source)
        return resolver.unknown_aliases(source) if resolver else []

    def troubles(self, sources: Iterable[str]) -> dict[str, str]:
        """The files that keep the imports of these from being known, each with the reason."""
        found = {}
        for source in sources:
            if resolver := self._resolver_for(source):
                found.update(resolver.broken_settings(source))
                if trouble := resolver.facts[source].trouble:
                    found[source] = trouble
        return found

    def _resolver_for(self, path: str) -> Resolver | None:
        if (language := language_of(path) or "") not in READERS:
            return None
        resolver = self._resolver(language)
        return resolver if path in resolver.facts else None


class Imports:
    """Shared by all the checks of one run."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._old_imports: dict[tuple[str, bool], set[str]] = {}
        self.now = Graph(project.now, self._facts)

    @cached_property
    def before(self) -> Graph:
        return Graph(self._project.before, self._facts)

    @cached_property
    def suspects(self) -> list[str]:
        """The files whose imports may be new. A file that comes or goes, or a setting, can redirect any import."""
        project = self._project
        if not project.only_new:
            return project.subjects
        files = project.change.files
        moved = [path for f in files if not (f.old and f.new) or f.renamed_from for path in (f.path, f.renamed_from)]
        redirected = {language_of(path) for path in moved if path} | self._reconfigured
        others = (path for path in project.now.paths if not project.edited(path) and language_of(path) in READERS)
        return [*project.subjects, *(path for path in others if language_of(path) in redirected)]

    def troubles(self, sources: list[str], reached: Iterable[str] = ()) -> dict[str, str]:
        """What could not be read and matters: what the change touched or needs, and not some old file aside."""
        project = self._project
        touched = {path: why for path, why in self.now.troubles(sources).items() if project.edited(path)}
        needed = [path for path in sources if project.whole or project.edited(path)]
        return touched | self.now.troubles([*needed, *reached])

    @cached_property
    def _reconfigured(self) -> set[str]:
        touched = [*self._project.change.by_path, *self._project.old_files]
        return {name for name, reader in READERS.items() if any(path.endswith(reader.SETTINGS) for path in touched)}

    def had(self, edge: Edge) -> bool:
        """Whether these two files, under their old names, had this run-time import before, and no more put off."""
        old_path = self._project.old_path
        key = (old_path(edge.source), edge.deferred)
        if key not in self._old_imports:
            names = self._old_imports[key] = set()
            for old in self.before.edges(key[0]):
                if not old.type_only and (edge.deferred or not old.deferred):
                    names.update((old.target, old.unit))
        return not self._old_imports[key].isdisjoint((old_path(edge.target), edge.unit))

    def read_ahead(self, files: Snapshot) -> None:
        """Parse these files now, all at once. Starting the parser costs more than most files do."""
        for language in READERS:
            self._facts(files, language)

    def _facts(self, files: Snapshot, language: str) -> dict[str, Facts]:
        known = self._project.caches.named(f"imports-{language.lower()}-{_CACHE_VERSION}", Facts)
        paths = [path for path in files.paths if language_of(path) == language and not self._project.left_out(path)]
        try:
            return files.parsed(paths, known, read_imports)
        except OSError as error:
            return dict.fromkeys(paths, Facts(trouble=f"the parser did not run ({error})"))


def unread_languages(check: Check, meant: Callable[[str], bool]) -> CheckOutcome:
    """Say which languages are unchecked. It is an error where a required rule was plainly meant for their files."""
    project = check.project
    by_language: dict[str, list[str]] = {}
    for path in project.subjects:
        language = language_of(path) or _OTHER_IMPORTERS.get(path.rpartition(".")[2])
        if language and language not in READERS and language != "Shell" and check.covers(path):
            by_language.setdefault(language, []).append(path)
    outcome = CheckOutcome()
    for language, paths in by_language.items():
        nothing_read = not any(language_of(path) in READERS for path in project.now.paths)
        was_meant = language_of(paths[0]) and (nothing_read or any(map(meant, paths)))
        level: Level = "error" if check.rule.required and was_meant else "warning"
        reason = f"{language} imports cannot be read"
        message = f"{check.name} is unchecked in {count(len(paths), 'file')}: {reason}."
        if level == "error":
            message += " Make the rule advisory, or put those files in its 'exclude'."
        skipped = tuple(Skipped(path, f"unchecked by {check.name}: {reason}") for path in paths)
        outcome += CheckOutcome(problems=(Problem(level, message, paths[0]),), skipped=skipped)
    return outcome


def unknown_aliases(check: Check, imports: Imports, sources: Iterable[str]) -> CheckOutcome:
    """Say which imports use an alias that is not known. On a change, only those that it wrote."""
    project, problems, skipped = check.project, [], []
    for path in sources:
        if project.only_new and not project.edited(path):
            continue
        for wanted in imports.now.unknown_aliases(path):
            if not project.only_new or project.wrote(path, wanted.line):
                reason = f"no setting that can be read defines the alias of '{wanted.module}'"
                message = f"This import is unchecked: {reason}. Add it to 'paths' in tsconfig.json or jsconfig.json."
                problems.append(Problem("warning", message, path, wanted.line))
                skipped.append(Skipped(path, f"partly unchecked by {check.name}: {reason}"))
                break
    return CheckOutcome(problems=tuple(problems[:_MAX_ALIAS_PROBLEMS]), skipped=tuple(skipped))
