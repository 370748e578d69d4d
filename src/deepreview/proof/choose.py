"""Whether a run seeks proofs, and in which sandbox. It is settled before any call."""

from msgspec.structs import replace

from deepreview.problems import Problem, UsageError
from deepreview.proof.sandboxes import NoSandboxError, find_sandbox
from deepreview.system.sandbox import Sandbox
from deepreview.workspace import Workspace

_UNTRUSTED = "A proof runs the project's code, which --untrusted forbids, in a sandbox too."


def choose_sandbox(workspace: Workspace) -> Sandbox | None:
    """None where no proof is sought. `proven` then blocks as `agreed` does, or else nothing would block at all."""
    options, config = workspace.options, workspace.config
    if options.block_on == "proven" and not (options.prove or config.prove):
        raise UsageError("--block-on proven needs --prove.")
    sandbox = _sandbox(workspace) if options.prove or config.prove else None
    if sandbox is None and config.block_on == "proven":
        workspace.config = replace(config, block_on="agreed")
        message = "No proof is sought in this run, so `block_on: proven` blocks as `agreed` does."
        workspace.problems.append(Problem("warning", message))
    return sandbox


def _sandbox(workspace: Workspace) -> Sandbox | None:
    obstacle = _UNTRUSTED
    if not workspace.options.untrusted:
        try:
            return find_sandbox(workspace.change.root, workspace.config)
        except NoSandboxError as error:
            obstacle = str(error)
    if workspace.options.prove:
        raise UsageError(f"--prove cannot be used. {obstacle}")
    workspace.problems.append(Problem("warning", f"The config's `prove` is off in this run. {obstacle}"))
    return None
