"""Runs a script on the change, with its fix and on the base, and says what that shows."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from deepreview.model.proof import Proof
from deepreview.proof.fix import RefusedScriptError, as_patch, fixed_files, script_file
from deepreview.proof.script import Script
from deepreview.proof.versions import Edits, Versions
from deepreview.system.sandbox import Sandbox, SandboxError
from deepreview.text.secrets import without_credentials, without_keys

Version = Literal["change", "fix", "base"]
Outcome = Literal["passes", "fails", "inconclusive"]

_KEPT_CHARACTERS = 1500
WHERE: dict[Version, str] = {"change": "on the change", "fix": "with its fix", "base": "on the base"}


class Observed(Struct, frozen=True):
    """One run. `account` goes on from "The script", as in "ran for more than 120 s"."""

    version: Version
    outcome: Outcome
    account: str
    output: str = ""
    started: bool = True

    def __str__(self) -> str:
        return f"{WHERE[self.version].capitalize()}, the script {self.account}."


class Trial(Struct, frozen=True):
    proof: Proof
    runs: tuple[Observed, ...] = ()
    # The fix as a patch, where the script passed with it.
    patch: bytes = b""


class Runner:
    def __init__(self, sandbox: Sandbox, versions: Versions, stopped: Callable[[], bool] = lambda: False) -> None:
        self.sandbox, self.versions, self._stopped = sandbox, versions, stopped

    def try_script(self, script: Script) -> Trial:
        try:
            script_file(script, self.versions)
            fix = fixed_files(script, self.versions)
        except RefusedScriptError as error:
            return Trial(Proof(status="inconclusive", symptom=script.symptom, reason=str(error)))
        runs = [self.observe(script, "change")]
        if runs[0].outcome == "fails":
            runs += [self.observe(script, "fix", fix)] if fix else []
            runs.append(self.observe(script, "base"))
        proof = judge(script, runs)
        return Trial(proof, tuple(runs), as_patch(fix, self.versions) if proof.control == "fix" else b"")

    def observe(self, script: Script, version: Version, fix: Edits | None = None) -> Observed:
        if self._stopped():
            return Observed(version, "inconclusive", "was not run, as the review was interrupted", started=False)
        versions = self.versions
        try:
            view = versions.base if version == "base" else versions.reviewed
            view = versions.edited(view, {**(fix or {}), **script_file(script, versions)})
            run = self.sandbox.run(view, script.command)
        except (SandboxError, RefusedScriptError, OSError) as error:
            return Observed(version, "inconclusive", f"could not be run ({str(error).rstrip('.')})", started=False)
        output = clipped(without_credentials(without_keys(run.output)), script.symptom)
        if run.limit:
            return Observed(version, "inconclusive", f"{run.limit}, and was ended", output)
        if run.status == 0:
            return Observed(version, "passes", "passes", output)
        if script.symptom.strip() in run.output:
            return Observed(version, "fails", "fails with its symptom", output)
        return Observed(version, "inconclusive", f"exited {run.status} without printing its symptom", output)


def judge(script: Script, runs: list[Observed]) -> Proof:
    """`runs` are those on the change, then with the fix if there is one, then on the base."""
    on_change, *controls = runs
    output, symptom = on_change.output, script.symptom.strip()
    if on_change.outcome == "passes":
        return Proof(status="not_reproduced", output=output, symptom=symptom, reason=str(on_change))
    for control in controls:
        if control.outcome == "passes" and control.version != "change":
            on_base = controls[-1].outcome
            return Proof(status="proven", control=control.version, on_base=on_base, output=output, symptom=symptom)
    return Proof(status="inconclusive", output=output, symptom=symptom, reason=" ".join(map(str, runs)))


def clipped(output: str, symptom: str) -> str:
    """Of a long output: its start, its end, and what is around the symptom's last appearance."""
    if len(output) <= 3 * _KEPT_CHARACTERS:
        return output
    head, middle, tail = output[:_KEPT_CHARACTERS], "", output[-_KEPT_CHARACTERS:]
    symptom = symptom.strip()
    if symptom not in tail and (place := output.rfind(symptom)) + len(symptom) > _KEPT_CHARACTERS:
        start = max(place - _KEPT_CHARACTERS // 2, 0)
        middle = output[start : place + len(symptom) + _KEPT_CHARACTERS // 2]
    return "\n[…]\n".join(filter(None, (head, middle, tail)))
