"""`/deep-review`: the note that tells the agent what to run, and permission to run exactly that."""

import os
import shlex
from collections.abc import Sequence

from msgspec.structs import replace

from deepreview.change.collect import PathsNeededError
from deepreview.claude_plugin.memory import plugin_setting, remembering
from deepreview.claude_plugin.stand_in import AGENT, with_stand_in
from deepreview.conversation.event import Event, Reply, block, tell_user
from deepreview.conversation.wording import for_host
from deepreview.model.options import Options
from deepreview.model.results import ReviewerResult
from deepreview.panel.choose import HOST
from deepreview.problems import UsageError
from deepreview.report.phrases import reviewer_name
from deepreview.report.text import render
from deepreview.review import run_review
from deepreview.text.encoding import to_json

_SUBCOMMAND = ("hook", "review")
# The agent runs it again after each batch of the code-reviewer's answers: reviews, follow-ups, quotes and proofs.
_RUNS = 10


def split_words(event: Event) -> list[str]:
    try:
        words = shlex.split(event.command_args)
    except ValueError as error:
        raise UsageError(f"""{error}. Put a text that has an apostrophe in double quotes: "it's.md".""") from None
    # Claude Code's file picker puts `@` before a path.
    return [word[1:] if _is_mention(word, event) else word for word in words]


def _is_mention(word: str, event: Event) -> bool:
    is_revision = word == "@" or word.startswith(("@{", "@~", "@^"))
    return word.startswith("@") and not is_revision and not os.path.lexists(event.folder / word)


def announce(event: Event, words: Sequence[str], options: Options) -> Reply:
    command = shlex.join([f"{plugin_setting('ROOT')}/hosts/deepreview", *_SUBCOMMAND, *words])
    try:
        announcement, details = dry_run(options)
    except PathsNeededError:
        return event.tell_agent(f"deepreview plan\nThis folder is not in git.\nCommand: {command}")
    if options.dry_run:
        return block(f"{announcement}\n\n{details}")
    with remembering(event) as memory:
        memory.command, memory.words, memory.runs_left = command, list(words), _RUNS
    return tell_user(announcement) | event.tell_agent(f"deepreview plan\n{announcement}\nCommand: {command}")


def dry_run(options: Options) -> tuple[str, str]:
    """Who would review, and what that would take. Raises UsageError for a call that the review would refuse."""
    result = run_review(replace(with_stand_in(options), dry_run=True))
    names = [_described(reviewer) for reviewer in result.reviewers if not reviewer.error]
    announcement = f"Reviewing with {', '.join(names)}."
    if not result.tasks:
        announcement = "No file needs a reviewer, so only the built-in checks will run."
    return announcement, for_host(render(result)).rstrip()


def _described(reviewer: ReviewerResult) -> str:
    if reviewer.name == HOST:
        return f"the {AGENT} agent (a nested claude cannot log in)"
    return reviewer_name(reviewer) + (f" at {reviewer.destination}" if reviewer.destination else "")


def sandbox_notice(words: Sequence[str]) -> str | None:
    """In Claude Code's sandbox the reviewers have no network and cannot keep their logins. Tools run outside it."""
    if not os.environ.get("SANDBOX_RUNTIME"):
        return None
    return (
        "There is no verdict yet: this shell is in Claude Code's sandbox, where the reviewers cannot run. "
        f"Call the tool deepreview_review with {to_json({'arguments': words})}, and use its result as the output."
    )


def permit(event: Event) -> Reply:
    """A command's own `allowed-tools` end with its first turn, and a review in the background outlasts that."""
    with remembering(event) as memory:
        is_asked_for = event.tool_input.get("command") == memory.command
        if not is_asked_for or event.tool_input.get("dangerouslyDisableSandbox") or not memory.runs_left:
            return {}
        memory.runs_left -= 1
    return event.reply(permissionDecision="allow", permissionDecisionReason="The user asked for it with /deep-review.")


def is_under_review(event: Event) -> bool:
    return any(task.agent_type == AGENT or " ".join(_SUBCOMMAND) in task.command for task in event.background_tasks)
