"""`deepreview proof`: a finding's saved script, outside any review."""

from msgspec.structs import replace

from deepreview.model.options import Options
from deepreview.problems import UsageError
from deepreview.proof.fix import RefusedScriptError, as_patch, fixed_files
from deepreview.proof.sandboxes import NoSandboxError, find_sandbox, folders_to_add
from deepreview.proof.store import ProofStore, SavedProof
from deepreview.proof.trial import Runner, Trial
from deepreview.proof.versions import Versions
from deepreview.text.strings import one_line
from deepreview.workspace import Workspace, open_cache, open_workspace

_SHORTEST_PREFIX = 4


def find_saved(options: Options, typed: str) -> SavedProof:
    store, wanted = ProofStore(open_cache(options)[1].folder), typed.strip().lower()
    known = store.finding_ids() if len(wanted) >= _SHORTEST_PREFIX else set()
    matches = [wanted] if wanted in known else sorted(name for name in known if name.startswith(wanted))
    if len(matches) > 1:
        raise UsageError(f"'{wanted}' starts the ids {', '.join(matches)}. Give more of it.")
    if not (matches and (saved := store.saved(matches[0]))):
        raise UsageError(f"No script is saved for a finding '{one_line(typed, 60)}'. `review --prove` asks for them.")
    return saved


def current_patch(options: Options, saved: SavedProof) -> bytes:
    """The tested fix, with the context lines of today's files."""
    if not saved.trial.patch:
        why = "its script passes on the base, and needed none" if saved.is_proven else "it is not proven"
        raise UsageError(f"The finding {saved.finding} has no tested fix: {why}.")
    versions = Versions(_workspace(options, saved).change)
    try:
        return as_patch(fixed_files(saved.script, versions), versions)
    except RefusedScriptError as error:
        raise UsageError(f"{error} The code has been edited since; `deepreview proof ID` shows the fix.") from None


def run_again(options: Options, saved: SavedProof) -> Trial:
    workspace = _workspace(options, saved)
    try:
        sandbox = find_sandbox(workspace.change.root, workspace.config)
    except NoSandboxError as error:
        raise UsageError(f"The script was not run. {error}") from None
    runner = Runner(sandbox, Versions(workspace.change, folders_to_add(workspace.config)))
    trial = runner.try_script(saved.script)
    # A fix that no longer applies has usually been applied.
    return trial if trial.runs else runner.try_script(replace(saved.script, fix=()))


def _workspace(options: Options, saved: SavedProof) -> Workspace:
    """The scope that the review had, so that the script runs on what was reviewed."""
    root = open_cache(options)[0].root
    paths = tuple(path for path in saved.paths if (root / path).exists())
    as_reviewed = replace(options, folder=root, paths=paths, scope=saved.scope, base=saved.base, commits=saved.commits)
    return open_workspace(as_reviewed, needs_change=False)
