"""`deepreview hook`. A hook runs after every write, so each imports only what it uses."""

import os
import shlex
import sys
from collections.abc import Callable
from typing import Any

import click

from deepreview.claude_plugin.event import Event, Reply, block, read_event, tell_user
from deepreview.commands import review
from deepreview.model.options import Options
from deepreview.problems import UsageError
from deepreview.text.encoding import to_json

_REVIEW_FLAGS = ("paths", "contract", "update_contracts", "entropy", "dry_run")
_USAGE = "/deep-review [--contract [SLICE]] [--update-contracts] [--entropy] [files], or /deep-review init"


@click.group("hook", short_help="Serve the Claude Code plugin.")
def command() -> None:
    """The commands that the Claude Code plugin runs. They change with the plugin, so do not script them.

    All but `review` take a hook event on standard input and print the hook's reply.

    \b
    Example:
      deepreview hook review --contract SLICE-001
    """


@command.command("review", params=[flag for flag in review.command.params if flag.name in _REVIEW_FLAGS])
def deep_review(dry_run: bool, **fields: Any) -> int:
    """Review the pending change, with the plugin's agent in place of a claude that has no login."""
    from deepreview.claude_plugin.deep_review import rehearse
    from deepreview.claude_plugin.stand_in import waiting_notice, with_stand_in
    from deepreview.commands.printing import print_result

    options = Options(scope="pending", **fields)
    if dry_run:
        print(f"deepreview plan\n{rehearse(options)}\nCommand: the one that printed this, without --dry-run")
        return 0
    result = review.review_in_terminal(with_stand_in(options))
    if notice := waiting_notice(result, options):
        print(notice)
        return 3
    return print_result(result, "text")


def _hook(name: str) -> Callable[[Callable[[Event], Reply]], click.Command]:
    def register(handler: Callable[[Event], Reply]) -> click.Command:
        def respond() -> None:
            print(to_json(handler(read_event(b"" if sys.stdin.isatty() else sys.stdin.buffer.read()))))

        return command.command(name, help=handler.__doc__)(respond)

    return register


@_hook("command")
def _command(event: Event) -> Reply:
    """Check the arguments of /deep-review, and say who will review."""
    from deepreview.claude_plugin.deep_review import announce

    try:
        words = [_without_mention(word, event) for word in shlex.split(event.command_args)]
    except ValueError as error:
        return block(f"""{error}. Put a name that has an apostrophe in double quotes: "it's.md".""")
    if words[:1] == ["init"]:
        return {}
    try:
        fields = deep_review.make_context("/deep-review", list(words), help_option_names=[]).params
        return announce(event, words, Options(folder=event.folder, scope="pending", **fields))
    except click.UsageError as error:
        return block(f"{error.format_message()}\nUsage: {_USAGE}")
    except UsageError as error:
        return block(str(error))


def _without_mention(word: str, event: Event) -> str:
    """Claude Code's file picker puts `@` before a path."""
    return word if os.path.lexists(event.folder / word) else word.removeprefix("@")


@_hook("permit")
def _permit(event: Event) -> Reply:
    """Allow the command that the user's /deep-review stands for."""
    from deepreview.claude_plugin.deep_review import permit

    return permit(event)


@_hook("submit")
def _submit(event: Event) -> Reply:
    """Record the answer of the code-reviewer agent."""
    from deepreview.claude_plugin.stand_in import take_answer

    return take_answer(event)


@_hook("written")
def _written(event: Event) -> Reply:
    """Tell the agent of the DeepSchemas of the file that it wrote."""
    from deepreview.tools.written_file import check_written_file

    path = event.tool_input.file_path or event.tool_input.notebook_path
    notice = check_written_file(event.folder, path)
    warning = tell_user(f"{path} fails a DeepSchema check. The agent has been told.") if notice.failed else {}
    return warning | event.tell_agent(notice.message) if notice.message else {}


@_hook("start")
def _start(event: Event) -> Reply:
    """Note what was committed before the conversation began."""
    from deepreview.claude_plugin.stop import note_start

    return note_start(event)


@_hook("stop")
def _stop(event: Event) -> Reply:
    """Review the work, and send the agent back if the verdict is REQUEST_CHANGES."""
    from deepreview.claude_plugin.stop import on_stop

    return on_stop(event)
