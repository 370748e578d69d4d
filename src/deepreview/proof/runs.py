"""The runs of scripts in one review. The same script on the same code is run once."""

import threading

from msgspec.structs import replace

from deepreview.ledger import Ledger
from deepreview.model.proof import Proof
from deepreview.model.results import Finding
from deepreview.panel.client import ReviewerClient
from deepreview.problems import Problem, UsageError
from deepreview.proof.environment import describe
from deepreview.proof.sandboxes import folders_to_add
from deepreview.proof.script import Script
from deepreview.proof.store import ProofStore, Rerun, SavedProof, with_files
from deepreview.proof.trial import Observed, Runner, Trial
from deepreview.proof.versions import Versions
from deepreview.system.sandbox import Sandbox
from deepreview.text.encoding import digest
from deepreview.workspace import Workspace


class Runs:
    """Safe for threads. The project is surveyed only once a script has to run."""

    def __init__(self, workspace: Workspace, sandbox: Sandbox, client: ReviewerClient, ledger: Ledger) -> None:
        self._workspace, self._sandbox, self._client = workspace, sandbox, client
        self.store = ProofStore(workspace.cache.folder)
        self._state, self._base = ledger.today.fingerprint, workspace.branch_change.scope.base
        # Outside git, nothing tells whether a file that was not named has been edited.
        self._may_recall = workspace.change.repository is not None and not workspace.options.no_cache
        self._trials: dict[str, Trial] = {}
        self._lock = threading.RLock()
        self._runner: Runner | None = None
        self._environment: str | None = None

    def environment(self) -> str:
        with self._lock:
            if self._environment is None:
                self._environment = describe(self._sandbox, self._ready().versions)
            return self._environment

    def trial(self, script: Script) -> Trial:
        """A dependency that has been installed since is a reason to try again, so the environment is in the key."""
        key = digest(script.id, self._state, self._base, self._workspace.change.scope.base, self.environment())
        if known := self._trials.get(key) or (self._may_recall and self.store.trial(key)):
            return known
        trial = self._trials[key] = self._ready().try_script(script)
        if self.is_sound(*trial.runs):
            with self._client.saving():
                self.store.keep_trial(key, trial)
                if trial.proof.status == "proven":
                    self.store.keep_rerun(script, self._state, Rerun(self._base, trial.runs[0]))
        return trial

    def rerun(self, script: Script) -> Observed:
        """A proven script, on today's code."""
        known = self.store.rerun(script, self._state) if self._may_recall else None
        if known and known.base == self._base:
            return known.observed
        observed = self._ready().observe(script, "change")
        if observed.outcome != "inconclusive" and self.is_sound(observed):
            with self._client.saving():
                self.store.keep_rerun(script, self._state, Rerun(self._base, observed))
        return observed

    def is_sound(self, *runs: Observed) -> bool:
        """Whether what was observed is the script's own doing."""
        return all(run.started for run in runs) and not self._client.budget.cancelled

    def save(self, finding: Finding, script: Script, trial: Trial) -> Proof:
        options, change = self._workspace.options, self._workspace.change
        saved = SavedProof(finding=finding.id, title=finding.title, script=script, trial=trial)
        named = tuple(file.path for file in change.files if file.new) if change.named else ()
        saved = replace(saved, scope=options.scope, base=options.base, commits=options.commits, paths=named)
        with self._client.saving():
            self.store.keep(saved)
        try:
            return with_files(change.root, saved)
        except (OSError, UsageError) as error:
            self._client.problems.append(Problem("warning", f"A proof's script could not be written: {error}"))
            return trial.proof

    def _ready(self) -> Runner:
        with self._lock:
            if self._runner is None:
                versions = Versions(self._workspace.change, folders_to_add(self._workspace.config))
                self._runner = Runner(self._sandbox, versions, lambda: self._client.budget.cancelled)
            return self._runner
