"""Writing files: whole or not at all, and never through a link that a change could have planted."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from deepreview.problems import UsageError

HOME_FOLDER = ".deep-review"
PROMPTS = ".deepwork/tmp/review_instructions"
HOST_PROMPTS = ".deepwork/tmp/host_prompts"
RAW_ANSWERS = ".deepwork/tmp/raw_answers"
CACHE_ENTRIES = (
    *("answers/", "passes/", "open/", "host/", "checks/", "eval/", "hints/", "proofs/"),
    *("ledger/", "states/", "versions/", "judged/", "locks/", "pruned"),
)
_GENERATED_AT_HOME = ("entropy-log.jsonl", "recurring-findings.json", ".*.tmp")


def write_atomically(path: Path | str, content: str | bytes) -> None:
    folder, name = os.path.split(path)
    scratch = os.path.join(folder, f".{name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(scratch, "xb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
        os.replace(scratch, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(scratch)
        raise


def write_before_announcing(path: str, content: str) -> None:
    """For a file that nobody reads until we name it. A new one is written in place, which halves the cost."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    except FileExistsError:
        write_atomically(path, content)
        return
    try:
        unwritten = content.encode(errors="replace")
        while unwritten:
            unwritten = unwritten[os.write(descriptor, unwritten) :]
    finally:
        os.close(descriptor)


def project_folder(root: Path, relative: str) -> Path:
    """Make a folder in the project, refusing a symlink at any step."""
    folder = root
    for name in relative.split("/"):
        folder /= name
        if folder.is_symlink():
            raise UsageError(f"{folder.relative_to(root)} is a symlink, and nothing is written through one. Remove it.")
        folder.mkdir(exist_ok=True)
    return folder


def generated_folder(root: Path, relative: str, only: Sequence[str] = ()) -> Path:
    """Make a folder in the project whose content git ignores: all of it, or `only` those entries."""
    folder = project_folder(root, relative)
    if not os.path.lexists(folder / ".gitignore"):
        write_atomically(
            folder / ".gitignore", "".join(f"/{name}\n" for name in (".gitignore", *only)) if only else "*\n"
        )
    return folder


def generated_file(root: Path, name: str) -> Path:
    """The place of a generated file that lies beside the team's own files in `.deep-review/`."""
    assert name in _GENERATED_AT_HOME
    folder = generated_folder(root, HOME_FOLDER, _GENERATED_AT_HOME)
    if (folder / name).is_symlink():
        raise UsageError(f"{HOME_FOLDER}/{name} is a symlink, and nothing is written through one. Remove it.")
    return folder / name
