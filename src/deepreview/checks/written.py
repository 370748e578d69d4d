"""The files that the entropy scan reads: source code that people wrote."""

from collections.abc import Iterable, Iterator

from deepreview.checks.project import Project
from deepreview.code.file_kinds import says_generated
from deepreview.code.languages import language_of
from deepreview.code.readable import MAX_PARSED_BYTES, why_unread
from deepreview.problems import Skipped
from deepreview.system.blob import Blob


def by_language(project: Project, paths: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in paths:
        if (language := language_of(path)) and not project.left_out(path):
            found.setdefault(language, []).append(path)
    return found


def why_not_scanned(blob: Blob) -> str:
    return why_unread(blob, MAX_PARSED_BYTES) or ("it says that it is generated" if says_generated(blob.data) else "")


def written_files(project: Project, paths: list[str], skipped: list[Skipped]) -> Iterator[tuple[str, str]]:
    """Each file's path and text. Those that are passed over are added to `skipped`."""
    for path, blob in project.now.read(paths):
        if reason := "it is generated" if project.is_generated(path) else why_not_scanned(blob):
            skipped.append(Skipped(path, f"not scanned for entropy: {reason}"))
        else:
            yield path, blob.text
