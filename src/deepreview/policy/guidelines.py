"""The team's own standards: `REVIEW.md` by folder, and the files under `guidelines:` in the config."""

import posixpath
from collections.abc import Collection, Sequence
from contextlib import suppress

from deepreview.model.change import FileChange, lines_of
from deepreview.model.rules import Guideline
from deepreview.policy.config import PROJECT_CONFIG
from deepreview.policy.files import load_yaml, read_policy_file
from deepreview.policy.yaml_file import PolicyError
from deepreview.problems import Problem
from deepreview.system.tree import OutsideProjectError, Tree
from deepreview.text.globs import GlobError, Globs

BY_FOLDER = "REVIEW.md"
MAX_GUIDELINE_LENGTH = 200_000

# Where projects usually keep their standards, in lower case.
_USUAL_FOLDERS = ("", ".github", "docs", ".claude", ".cursor", ".gemini")
_USUAL_NAMES = {
    *("agents.md", "claude.md", "gemini.md", "copilot-instructions.md", ".cursorrules", ".windsurfrules", "bugbot.md"),
    *("contributing.md", "conventions.md", "style.md", "styleguide.md", "style_guide.md", "style-guide.md"),
    *("code_style.md", "coding_standards.md", "coding-standards.md"),
}


def guideline_candidates(paths: Collection[str]) -> list[str]:
    """The files of a project that `init` can offer for `guidelines:`. `REVIEW.md` applies without being listed."""
    candidates = []
    for path in paths:
        folder, _, name = path.lower().rpartition("/")
        if name in _USUAL_NAMES and folder in _USUAL_FOLDERS:
            candidates.append(path)
    return sorted(candidates, key=lambda path: (path.count("/"), path))


def configured_guidelines(tree: Tree, entries: Sequence[str]) -> list[str]:
    """The paths that the entries under `guidelines:` lead through or to, whether or not they can be read."""
    paths = []
    for entry in entries:
        with suppress(OutsideProjectError, GlobError):
            paths += [*tree.trace(entry), *_files_of(tree, entry)]
    return paths


def load_guidelines(
    tree: Tree, entries: Sequence[str], files: Sequence[FileChange]
) -> tuple[list[Guideline], list[Problem]]:
    """Those that apply to the files, widest first. One that cannot be shown whole is an error, and is never cut."""
    paths, problems = _listed(tree, entries)
    wanted = [(path, "") for path in paths] + _by_folder(tree, files)
    guidelines: list[Guideline] = []
    room = MAX_GUIDELINE_LENGTH
    for path, folder in wanted:
        try:
            text = _text(tree, path)
            # AGENTS.md and CLAUDE.md are often one file under two names.
            if not text.strip() or any(other.text == text and other.folder in ("", folder) for other in guidelines):
                continue
            if len(text) > room:
                limit = f"{MAX_GUIDELINE_LENGTH:,} characters"
                raise PolicyError(path, 1, f"The guidelines of one review may have {limit}. This file goes past that.")
        except PolicyError as error:
            problems.append(error.problem())
            continue
        guidelines.append(Guideline(path, folder, text))
        room -= len(text)
    return guidelines, problems


def _listed(tree: Tree, entries: Sequence[str]) -> tuple[list[str], list[Problem]]:
    paths, problems = [], []
    for entry in entries:
        try:
            found = _files_of(tree, entry)
            trouble = "" if found else "names no file. Paths there start at the project's root."
        except OutsideProjectError:
            found, trouble = [], "leads out of the project. Copy the file into it."
        except GlobError as error:
            found, trouble = [], f"is no path and no glob. {error}"
        paths += found
        # The user's own config is for all projects, so a file that it names need not be in this one.
        line = _line_in_project_config(tree, entry) if trouble else None
        if line:
            problems.append(Problem("error", f"'{entry}' under `guidelines` {trouble}", PROJECT_CONFIG, line))
    return paths, problems


def _files_of(tree: Tree, entry: str) -> list[str]:
    """An entry is a file, a folder or a glob."""
    target = tree.resolve(entry)
    if target and tree.blob(target):
        return [target]
    return tree.under(target) if target and tree.under(target) else Globs([entry]).filter(tree.paths)


def _line_in_project_config(tree: Tree, entry: str) -> int | None:
    with suppress(PolicyError):
        for item in load_yaml(tree, PROJECT_CONFIG).at("guidelines").items():
            if str(item.plain()) == entry:
                return item.line
    return None


def _by_folder(tree: Tree, files: Sequence[FileChange]) -> list[tuple[str, str]]:
    folders = {""}
    for file in files:
        for path in (file.path, file.renamed_from):
            while path:
                path = posixpath.dirname(path)
                folders.add(path)
    places = [(posixpath.join(folder, BY_FOLDER), folder) for folder in sorted(folders)]
    return [(path, folder) for path, folder in places if path in tree]


def _text(tree: Tree, path: str) -> str:
    """Raises PolicyError."""
    read_policy_file(tree, path)
    blob = tree.blob(tree.resolve(path))
    if blob is None or blob.kind != "text":
        raise PolicyError(path, 1, "The file is not text, so it cannot be a guideline.")
    return "\n".join(lines_of(blob))
