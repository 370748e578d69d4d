"""`entropy:duplicate`: every duplicate in the project, or those that a change adds."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator

from deepreview.checks.duplicates.blocks import Block, Duplicate, Finder
from deepreview.checks.duplicates.groups import joined
from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.project import Project
from deepreview.checks.written import by_language, why_not_scanned, written_files
from deepreview.code.file_kinds import inline_test_lines, is_test
from deepreview.code.languages import language_of
from deepreview.code.tokens import MIN_TOKENS, Tokens
from deepreview.model.results import Finding
from deepreview.policy.architecture import EntropySection
from deepreview.problems import Skipped
from deepreview.system.blob import Blob

RULE = "entropy:duplicate"
_CACHE_VERSION = 2
_MAX_NAMED_PLACES = 30


def check_duplicates(project: Project, settings: EntropySection) -> CheckOutcome:
    outcome = CheckOutcome()
    for language, paths in by_language(project, project.subjects).items():
        skipped: list[Skipped] = []
        subjects = [Tokens(path, text, language) for path, text in written_files(project, paths, skipped)]
        if project.whole:
            duplicates = Finder(subjects).duplicates(subjects, lambda _: True)
        else:
            duplicates = _in_change(project, language, subjects)
        unwanted = (duplicate for duplicate in duplicates if not _is_expected(project, duplicate, settings))
        findings = tuple(_finding(project, duplicate, settings) for duplicate in joined(unwanted))
        outcome += CheckOutcome(findings, skipped=tuple(skipped))
    return outcome


def _is_expected(project: Project, duplicate: Duplicate, settings: EntropySection) -> bool:
    """One migration is like the next. A copy between such a file and other code still counts."""
    for block in (duplicate.block, *duplicate.others):
        is_free_test = not settings.check_tests and _is_in_tests(project, block)
        if not (is_free_test or project.is_boilerplate(block.tokens.path)):
            return False
    return True


def _is_in_tests(project: Project, block: Block) -> bool:
    path = block.tokens.path
    if is_test(path):
        return True
    blob = project.now.blob(path)
    return blob is not None and block.lines[0] in inline_test_lines(path, blob.text)


def _in_change(project: Project, language: str, subjects: list[Tokens]) -> Iterator[Duplicate]:
    new = Counter(window for file in subjects for window in file.windows)
    if project.only_new:
        # A block that moved, or had a name or a literal edited, leaves the count of its windows as it was.
        old_paths = by_language(project, project.old_files).get(language, [])
        old_files = _tokens((path, project.old_files[path]) for path in old_paths)
        new -= Counter(window for file in old_files for window in file.windows)
    if not new:
        return iter(())
    wanted = set(new)
    finder = Finder([*subjects, *_files_with(project, language, wanted)], wanted)
    return finder.duplicates(subjects, lambda block: not project.only_new or _is_added(project, block, wanted))


def _files_with(project: Project, language: str, wanted: set[int]) -> list[Tokens]:
    """The files outside the change that hold one of these windows. The cache spares reading all the others."""
    fresh: dict[str, Tokens] = {}

    def windows_of(files: list[tuple[str, Blob]]) -> list[bytes]:
        read = {file.path: file for file in _tokens(files)}
        fresh.update((path, file) for path, file in read.items() if not wanted.isdisjoint(file.windows))
        return [read[path].windows.tobytes() if path in read else b"" for path, _ in files]

    name = "".join(filter(str.isalnum, language.lower().replace("#", "sharp")))
    known = project.caches.named(f"windows-{name}-{_CACHE_VERSION}", bytes)
    paths = [path for path in by_language(project, project.now.paths)[language] if not project.edited(path)]
    windows = project.now.parsed(paths, known, windows_of)
    holders = [path for path in paths if not wanted.isdisjoint(array("I", windows.get(path, b"")))]
    holders = [path for path in holders if not project.is_generated(path)]
    fresh |= {file.path: file for file in _tokens(project.now.read([path for path in holders if path not in fresh]))}
    return [fresh[path] for path in holders if path in fresh]


def _tokens(files: Iterable[tuple[str, Blob]]) -> Iterator[Tokens]:
    return (Tokens(path, blob.text, language_of(path) or "") for path, blob in files if not why_not_scanned(blob))


def _is_added(project: Project, block: Block, new_windows: set[int]) -> bool:
    """Whether the change wrote the block, and did not just touch or move one that was a duplicate already."""
    file, rows = block.tokens, block.tokens.row_starts
    written = sum(rows[line + 1] - rows[line] for line in block.lines if project.wrote(file.path, line))
    new = sum(window in new_windows for window in block.windows)
    is_written = project.wrote(file.path, block.lines[0]) and written >= MIN_TOKENS * 0.8
    return is_written and new >= min(len(block.windows) / 2, 4)


def _finding(project: Project, duplicate: Duplicate, settings: EntropySection) -> Finding:
    block, others = duplicate
    path, lines = block.tokens.path, block.lines
    places = [f"{other.tokens.path}:{other.lines[0]}-{other.lines[-1]}" for other in others[:_MAX_NAMED_PLACES]]
    if len(others) > len(places):
        places.append(f"and {len(others) - len(places)} more places")
    words = block.tokens.words
    verbatim = all(words.startswith(other.tokens.words[other.start : other.end], block.start) for other in others)
    first = others[0].tokens.path
    is_fragment = not verbatim and not block.tokens.defines(block.start, block.end)
    is_small = is_fragment and block.end - block.start < settings.min_fragment_tokens
    return Finding(
        rule=RULE,
        path=path,
        line=lines[0],
        severity="note" if is_small or len(others) + 1 < settings.max_similar_blocks else "warning",
        title=f"This block is repeated in {'this file' if first == path else first}",
        detail=f"Lines {lines[0]}-{lines[-1]} ({block.end - block.start:,} tokens) are also at {', '.join(places)}"
        + ("." if verbatim else ", with other names or literals."),
        fix="Keep one copy and call it from the other places.",
        quote=project.quote(path, lines[0]),
        criterion="entropy",
        category="architecture",
        size=len(lines) * (len(others) + 1),
    )
