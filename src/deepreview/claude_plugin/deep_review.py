"""`/deep-review`: the note that tells the agent what to run, and leave to run exactly that."""

import shlex
from collections.abc import Sequence

from msgspec.structs import replace

from deepreview.change.collect import PathsNeededError
from deepreview.claude_plugin.event import Event, Reply, block, tell_user
from deepreview.claude_plugin.memory import plugin_setting, remembering
from deepreview.claude_plugin.stand_in import AGENT, with_stand_in
from deepreview.model.options import Options
from deepreview.panel.choose import HOST
from deepreview.report.phrases import reviewer_name
from deepreview.review import run_review

SUBCOMMAND = ("hook", "review")
# The first run, and one after each of the stand-in agent's two tries.
_RUNS = 3


def announce(event: Event, words: Sequence[str], options: Options) -> Reply:
    command = shlex.join([f"{plugin_setting('ROOT')}/hosts/deepreview", *SUBCOMMAND, *words])
    try:
        said = rehearse(options)
    except PathsNeededError:
        return event.tell_agent(f"deepreview plan\nThis folder is not in git.\nCommand: {command}")
    if options.dry_run:
        return block(said)
    with remembering(event) as memory:
        memory.command, memory.runs_left = command, _RUNS
    return tell_user(said) | event.tell_agent(f"deepreview plan\n{said}\nCommand: {command}")


def rehearse(options: Options) -> str:
    """Who would review. Raises UsageError for a call that the review itself would refuse."""
    result = run_review(replace(with_stand_in(options), dry_run=True))
    names = [
        f"the {AGENT} agent (a nested claude cannot log in)" if reviewer.name == HOST else reviewer_name(reviewer)
        for reviewer in result.reviewers
        if not reviewer.error
    ]
    if not result.tasks:
        return "No file needs a reviewer, so only the built-in checks will run."
    return f"Reviewing with {', '.join(names)}."


def permit(event: Event) -> Reply:
    """A command's own `allowed-tools` end with its first turn, and a review in the background outlasts that."""
    with remembering(event) as memory:
        if event.tool_input.command != memory.command or event.tool_input.leaves_sandbox or not memory.runs_left:
            return {}
        memory.runs_left -= 1
    return event.reply(permissionDecision="allow", permissionDecisionReason="The user asked for it with /deep-review.")
