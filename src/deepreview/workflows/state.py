"""Where each conversation stands. One file for each, replaced whole, so that a kill leaves the old or the new."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct, field

from deepreview.problems import UsageError
from deepreview.system.disk import write_atomically
from deepreview.system.git import find_repository, project_root
from deepreview.text.encoding import digest, to_json

VERSION = 1
LOCK_SECONDS = 30
# How long a conversation's file is kept after its last move: with no workflow under way, and with one.
ENDED_DAYS, UNDER_WAY_DAYS = 7, 90
_KEPT_ENDINGS = 20
_DAY = 86_400

Values = dict[str, str | list[str]]


class Override(Struct, frozen=True):
    workflow: str
    step: str
    reason: str


class Run(Struct, kw_only=True):
    """One workflow under way. The job is read anew for each call, so only names are kept."""

    job: str
    workflow: str
    step: str
    goal: str
    inputs: Values
    # The outputs of each finished step, in the order of finishing.
    finished: dict[str, Values] = field(default_factory=dict)
    overrides: list[Override] = field(default_factory=list)
    # The workflows that were completed on top of this one since its current step began.
    completed_within: list[str] = field(default_factory=list)

    def move_to(self, step: str) -> None:
        self.step, self.completed_within = step, []

    @property
    def label(self) -> str:
        return f"{self.job}/{self.workflow}"

    @property
    def outputs(self) -> Values:
        return {name: value for outputs in self.finished.values() for name, value in outputs.items()}

    @property
    def values(self) -> Values:
        return self.inputs | self.outputs


class State(Struct, kw_only=True):
    version: int = VERSION
    # The innermost workflow is last.
    stack: list[Run] = field(default_factory=list)
    # How each earlier workflow ended, overrides included.
    endings: list[str] = field(default_factory=list)


class DamagedStateError(UsageError):
    pass


class Conversation:
    def __init__(self, folder: Path, session_id: str, agent_id: str) -> None:
        repository = find_repository(folder)
        self.root = project_root(folder, repository)
        self.session_id = session_id
        home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
        self.path = Path(home, "deepreview/workflows", f"{digest(str(self.root), session_id, agent_id)}.json")
        # A conversation that began outside git keeps its file, since a step may well run `git init`.
        if repository and not os.path.exists(self.path):
            self.path = repository.git_folder / "deepreview-workflows" / f"{digest(session_id, agent_id)}.json"

    def read(self) -> State:
        try:
            stored = json.loads(self.path.read_bytes())
            if stored["version"] > VERSION:
                raise UsageError(f"A newer deepreview wrote this conversation's workflows ({self.path}). Upgrade.")
            return msgspec.convert(stored, State)
        except FileNotFoundError:
            return State()
        except (ValueError, TypeError, KeyError, msgspec.ValidationError):
            message = f"This conversation's workflow state is damaged ({self.path}). Start the workflow again."
            raise DamagedStateError(message) from None

    @contextmanager
    def editing(self, *, replace_damaged: bool = False) -> Iterator[State]:
        """The state, for this call alone to change. It is saved only if the block ends without an error."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with open(self.path.with_suffix(".lock"), "w") as lock:
            _wait_for(lock.fileno())
            try:
                state = self.read()
            except DamagedStateError:
                if not replace_damaged:
                    raise
                write_atomically(self.path.with_suffix(".damaged"), self.path.read_bytes())
                state = State()
            yield state
            del state.endings[:-_KEPT_ENDINGS]
            write_atomically(self.path, to_json(state))

    def prune_old(self) -> None:
        """Delete the files of conversations that have not moved for a long time. Never fails."""
        for path in self.path.parent.glob("*.json"):
            with suppress(OSError):
                _delete_if_old(path)


def _delete_if_old(path: Path) -> None:
    files = [file for file in (path, path.with_suffix(".damaged"), path.with_suffix(".lock")) if file.exists()]
    # A call writes the lock file as it starts, so one that is at work makes the conversation new.
    idle_days = (time.time() - max((file.stat().st_mtime for file in files), default=0)) / _DAY
    if idle_days > UNDER_WAY_DAYS or (idle_days > ENDED_DAYS and _has_ended(path)):
        for file in files:
            file.unlink()


def _has_ended(path: Path) -> bool:
    try:
        state = msgspec.convert(json.loads(path.read_bytes()), State)
    except ValueError:
        return False
    return state.version == VERSION and not state.stack


def _wait_for(lock: int) -> None:
    deadline = time.monotonic() + LOCK_SECONDS
    while True:
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise UsageError("Another call is still at work on this workflow. Wait for its answer.") from None
            time.sleep(0.02)
