"""Where a conversation stands between the stop hook's calls. It is kept in git's own folder, never in the project."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct, field

from deepreview.conversation.agent_work import AgentWork, Authorship
from deepreview.conversation.event import Event, Reply, tell_user
from deepreview.model.change import FileChange
from deepreview.problems import UsageError
from deepreview.store.prune import prune
from deepreview.store.records import read_record, write_record
from deepreview.system.git import Repository, find_repository
from deepreview.text.encoding import digest

_CONTEXT_LINES = 2


class Turns(Struct):
    authorship: Authorship | None = None
    agent_files: list[str] = field(default_factory=list)
    # True while the agent is stopped, so that whatever happens to the files is the user's doing.
    idle: bool = True
    # The fingerprint of the work that the hook last let go. None while there is work that it has not.
    settled: str | None = ""
    # How often in a row the agent was sent back, and the calls and tokens that those rounds took.
    rounds: int = 0
    spent: tuple[int, int] = (0, 0)
    # The notices that the user has had, and that still hold.
    told: list[str] = field(default_factory=list)

    def look(self, repository: Repository) -> tuple[AgentWork, list[FileChange]]:
        """The agent's work, with all that happened since the last look counted as its own."""
        work = AgentWork(repository, self.authorship)
        work.credit_agent()
        files = work.files()
        self.agent_files = [path for file in files for path in (file.path, file.renamed_from) if path]
        return work, files


def _path(repository: Repository, event: Event) -> Path:
    return repository.git_folder / "deepreview-conversations" / digest(event.session_id)


@contextmanager
def editing(repository: Repository, event: Event) -> Iterator[Turns]:
    """Saved before the hook replies, so a hook that cannot count its rounds fails and blocks nothing."""
    path = _path(repository, event)
    turns = read_record(path, Turns) or Turns()
    yield turns
    write_record(path, turns)
    prune(path.parent, path.parent)


def repository_of(event: Event) -> Repository | None:
    """The one that the conversation is known in. The agent may have left it with `cd`."""
    here = find_repository(event.folder)
    if not (here and _path(here, event).exists()) and (project := os.environ.get("CLAUDE_PROJECT_DIR")):
        began_in = find_repository(Path(project))
        is_work_tree = here and began_in and here.common_folder == began_in.common_folder
        return here if is_work_tree else began_in or here
    return here


def begin_turn(event: Event) -> Reply:
    """The conversation starts or resumes, or the user has sent a message."""
    repository = repository_of(event)
    if repository is None:
        starting = event.hook_event_name == "SessionStart"
        return tell_user("The stop hook needs git, so it reviews nothing here. Use /deep-review.") if starting else {}
    with editing(repository, event) as turns:
        if turns.idle:
            work = AgentWork(repository, turns.authorship)
            work.credit_user(turns.agent_files)
            turns.authorship = work.authorship
            if turns.settled is not None:
                turns.settled = fingerprint(work.files() if turns.agent_files else [])
        turns.idle = turns.idle and event.hook_event_name == "SessionStart"
    return {}


def end_turn(event: Event) -> Reply:
    """The agent was interrupted, or its host is closing. What it did so far is reviewed at its next stop."""
    if repository := repository_of(event):
        with editing(repository, event) as turns, suppress(UsageError):
            if turns.authorship and not turns.idle:
                _, files = turns.look(repository)
                turns.idle = True
                if fingerprint(files) != turns.settled:
                    turns.settled = None
    return {}


def fingerprint(files: Sequence[FileChange]) -> str:
    """Of the edits and the lines around them, so that it holds when a pull changes another part of the file."""
    parts: list[object] = []
    for file in files:
        if not file.edits:
            parts.append(file.fingerprint)
        for edit in file.edits:
            around = slice(max(edit.new_start - _CONTEXT_LINES, 0), edit.new_end + _CONTEXT_LINES)
            parts.append((file.path, file.old_lines[edit.old_start : edit.old_end], file.new_lines[around]))
    return digest(parts) if files else ""
