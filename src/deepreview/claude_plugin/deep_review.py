"""`/deep-review`: the note that tells the agent what to run, permission to run exactly that, and its outcome."""

import html
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from deepreview.change.collect import PathsNeededError
from deepreview.claude_plugin.memory import plugin_setting, remembering
from deepreview.claude_plugin.screen import screen_width
from deepreview.claude_plugin.stand_in import AGENT, with_stand_in
from deepreview.conversation.event import Event, Reply, tell_user
from deepreview.conversation.outcome import outcome_of
from deepreview.conversation.wording import announcement, for_host
from deepreview.model.options import Options
from deepreview.model.outcome import HOST
from deepreview.model.results import ReviewerResult
from deepreview.problems import UsageError
from deepreview.report.phrases import reviewer_name, scope_phrase
from deepreview.report.text import render
from deepreview.review import run_review
from deepreview.text.encoding import to_json
from deepreview.text.strings import decode, printable

IN_BACKGROUND = "--in-background"
_SUBCOMMAND = ("hook", "review")
# The agent runs it again after each batch of the code-reviewer's answers: reviews, follow-ups, quotes and proofs.
_RUNS = 10
_ENDED_TASK = re.compile(r"<tool-use-id>(.+)</tool-use-id>\s*<output-file>(.+)</output-file>")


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
    command = shlex.join([f"{plugin_setting('ROOT')}/hosts/deepreview", *_SUBCOMMAND, IN_BACKGROUND, *words])
    try:
        who, details = dry_run(options)
    except PathsNeededError:
        return event.tell_agent(f"deepreview plan\nThis folder is not in git.\nCommand: {command}")
    if options.dry_run:
        return answer_without_model(details)
    with remembering(event) as memory:
        memory.command, memory.words, memory.runs_left = command, list(words), _RUNS
    return tell_user(who) | event.tell_agent(f"deepreview plan\n{who}\nCommand: {command}")


def answer_without_model(text: str) -> Reply:
    return {"continue": False, "stopReason": printable(f"deepreview\n{text}")}


def dry_run(options: Options) -> tuple[str, str]:
    """Who would review, and what that would take. Raises UsageError for a call that the review would refuse."""
    result = run_review(replace(with_stand_in(options), dry_run=True))
    destinations = dict(_with_destination(reviewer) for reviewer in result.reviewers if not reviewer.error)
    who = announcement(scope_phrase(result), destinations)
    if not result.tasks:
        who = "No file needs a reviewer, so only the built-in checks will run."
    elif all(task.cached for task in result.tasks):
        who += "\nThey have reviewed this before, and their answers are used again."
    return who, for_host(render(result, screen_width())).rstrip()


def _with_destination(reviewer: ReviewerResult) -> tuple[str, str]:
    if reviewer.name == HOST:
        return f"the {AGENT} agent", "this Claude Code, since a nested claude cannot log in"
    return reviewer_name(reviewer), reviewer.destination or ""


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
        memory.runs_left, memory.tool_use_id = memory.runs_left - 1, event.tool_use_id
    return event.reply(permissionDecision="allow", permissionDecisionReason="The user asked for it with /deep-review.")


def show_outcome(event: Event) -> Reply:
    """`event.prompt` is Claude Code's notice that tasks in the background have ended."""
    with remembering(event) as memory:
        output_file = dict(_ENDED_TASK.findall(event.prompt)).get(memory.tool_use_id)
    if not output_file:
        return {}
    lines = outcome_of(decode(Path(html.unescape(output_file)).read_bytes()), event.folder)
    return tell_user("\n".join(lines)) if lines else {}


def is_under_review(event: Event) -> bool:
    return any(task.agent_type == AGENT or " ".join(_SUBCOMMAND) in task.command for task in event.background_tasks)
