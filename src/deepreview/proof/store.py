"""What is kept of proofs: each finding's script in the cache, and copies for people beside the reports."""

import posixpath
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from deepreview.model.change import ScopeName
from deepreview.model.proof import Proof
from deepreview.proof.script import Script
from deepreview.proof.trial import Observed, Trial
from deepreview.store.records import read_record, write_record
from deepreview.store.reports import FOLDER
from deepreview.system.disk import generated_folder, project_folder, write_atomically


class SavedProof(Struct, frozen=True, kw_only=True):
    """A finding's latest script, what it showed, and the version of the project that it was run on."""

    finding: str
    title: str
    script: Script
    trial: Trial
    scope: ScopeName = "branch"
    base: str | None = None
    commits: str | None = None
    paths: tuple[str, ...] = ()

    @property
    def is_proven(self) -> bool:
        return self.trial.proof.status == "proven"


class Rerun(Struct, frozen=True):
    """A proven script's run on one state of the change, which lay on the commit `base`."""

    base: str | None
    observed: Observed


class ProofStore:
    """The methods that keep something raise OSError."""

    def __init__(self, cache_folder: Path) -> None:
        self._folder = cache_folder / "proofs"

    def finding_ids(self) -> set[str]:
        return {path.name.removeprefix("finding-") for path in self._folder.glob("finding-*")}

    def saved(self, finding_id: str) -> SavedProof | None:
        return read_record(self._folder / f"finding-{finding_id}", SavedProof)

    def keep(self, saved: SavedProof) -> None:
        write_record(self._folder / f"finding-{saved.finding}", saved)

    def trial(self, key: str) -> Trial | None:
        return read_record(self._folder / f"trial-{key[:32]}", Trial)

    def keep_trial(self, key: str, trial: Trial) -> None:
        write_record(self._folder / f"trial-{key[:32]}", trial)

    def rerun(self, script: Script, state: str) -> Rerun | None:
        return read_record(self._folder / f"run-{script.id}-{state}", Rerun)

    def keep_rerun(self, script: Script, state: str, rerun: Rerun) -> None:
        write_record(self._folder / f"run-{script.id}-{state}", rerun)


def with_files(root: Path, saved: SavedProof) -> Proof:
    """Writes the script and the tested fix where git ignores them. Raises OSError, or UsageError for a link."""
    generated_folder(root, FOLDER)
    folder = f"{FOLDER}/proofs/{saved.script.id}"
    suffix = posixpath.splitext(saved.script.path)[1]
    script_name = f"script{suffix}" if suffix[1:].isalnum() and len(suffix) < 10 else "script"
    place = project_folder(root, folder)
    write_atomically(place / script_name, saved.script.content)
    if saved.trial.patch:
        write_atomically(place / "fix.patch", saved.trial.patch)
    fix_path = f"{folder}/fix.patch" if saved.trial.patch else None
    return replace(saved.trial.proof, script_path=f"{folder}/{script_name}", fix_path=fix_path)
