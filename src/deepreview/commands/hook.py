"""`deepreview hook`. A hook runs after every write, so each imports only what it uses."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import click

from deepreview.claude_plugin.screen import fitted, screen_width
from deepreview.conversation.event import Event, Reply, block, read_event, tell_user
from deepreview.conversation.wording import for_host
from deepreview.problems import UsageError
from deepreview.text.encoding import to_json


class _Hooks(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(["review", *self.commands])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name != "review":
            return self.commands.get(cmd_name)
        from deepreview.commands import hook_review

        return hook_review.command


@click.group("hook", cls=_Hooks, short_help="Serve the Claude Code plugin and the Pi package.")
def command() -> None:
    """The commands that the hosts run. They change with the hosts' packages, so do not script them.

    All but `review`, `init` and `serve` take a hook event on standard input and print the hook's reply.

    \b
    Example:
      deepreview hook review --contract SLICE-001
    """


@command.command("init", context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("words", nargs=-1, type=click.UNPROCESSED)
def _init(words: tuple[str, ...]) -> None:
    """Run `deepreview init`, with advice that names the host's own commands."""
    from deepreview.commands import init

    try:
        with redirect_stdout(StringIO()) as printed:
            init.command.main(words, "/deep-review init", standalone_mode=False)
    except UsageError as error:
        raise UsageError(for_host(str(error))) from None
    print(printed.getvalue() if "json" in words else for_host(printed.getvalue()), end="")


@command.command("serve")
@click.argument("definitions", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def _serve(definitions: Path) -> None:
    """Offer the tools to Claude Code, as an MCP server on standard input and output."""
    from deepreview.claude_plugin.tool_server import ToolServer

    ToolServer(definitions).serve()


def _hook(name: str) -> Callable[[Callable[[Event], Reply]], click.Command]:
    def register(handler: Callable[[Event], Reply]) -> click.Command:
        def respond() -> None:
            event = _event()
            print(to_json(fitted(handler(event), event)))

        return command.command(name, help=handler.__doc__)(respond)

    return register


def _event() -> Event:
    return read_event(b"" if sys.stdin.isatty() else sys.stdin.buffer.read())


@_hook("command")
def _command(event: Event) -> Reply:
    """Check the arguments of Claude Code's /deep-review, and say who will review."""
    from deepreview.claude_plugin.deep_review import announce, answer_without_model, split_words
    from deepreview.commands import hook_review

    first_word = event.command_args.split()[:1]
    if first_word == ["init"]:
        return {}
    if first_word == ["dismiss"]:
        return _dismissal(event)
    if first_word == ["stop"] and not (event.folder / "stop").exists():
        return event.tell_agent("deepreview stop")
    try:
        words = split_words(event)
        if hook_review.asks_for_help(words):
            return answer_without_model(hook_review.help_text(width=screen_width()))
        return announce(event, words, hook_review.parse(words, event.folder))
    except UsageError as error:
        return block(str(error))


@_hook("dismiss")
def _dismiss(event: Event) -> Reply:
    """Dismiss the findings that the user named after /deep-review dismiss."""
    return _dismissal(event)


def _dismissal(event: Event) -> Reply:
    from deepreview.conversation.dismissing import dismiss_as_typed

    try:
        done = dismiss_as_typed(event.folder, event.command_args.strip().removeprefix("dismiss"))
    except UsageError as error:
        return block(str(error))
    return tell_user(done) | event.tell_agent(f"deepreview dismissal\nThe user dismissed this. Leave it be.\n{done}")


@_hook("permit")
def _permit(event: Event) -> Reply:
    """Allow the command that the user's /deep-review stands for."""
    from deepreview.claude_plugin.deep_review import permit

    return permit(event)


@_hook("before-tool")
def _before_tool(event: Event) -> Reply:
    """Tell one of our tools which conversation calls it."""
    from deepreview.claude_plugin.tool_hooks import before_tool

    return before_tool(event)


@_hook("after-tool")
def _after_tool(event: Event) -> Reply:
    """Show the user what one of our tools did: a verdict, a dismissal, or the end of a step."""
    from deepreview.claude_plugin.tool_hooks import after_tool

    return after_tool(event)


@_hook("notified")
def _notified(event: Event) -> Reply:
    """Show the user the verdict, when the review in the background has ended."""
    from deepreview.claude_plugin.deep_review import show_outcome

    return show_outcome(event)


@_hook("recall")
def _recall(event: Event) -> Reply:
    """Remind the agent of its workflow, when its conversation is resumed or compacted."""
    from deepreview.conversation.reminder import workflow_reminder

    return workflow_reminder(event)


@_hook("submit")
def _submit(event: Event) -> Reply:
    """Record the answer of the code-reviewer agent."""
    from deepreview.claude_plugin.stand_in import take_answer

    return take_answer(event)


@_hook("written")
def _written(event: Event) -> Reply:
    """Tell the agent of the DeepSchemas of the file that it wrote."""
    from deepreview.tools.written_file import check_written_file

    path = str(event.tool_input.get("file_path") or event.tool_input.get("notebook_path", ""))
    notice = check_written_file(event.folder, path)
    warning = tell_user(f"{path} fails a DeepSchema check. The agent has been told.") if notice.failed else {}
    return warning | event.tell_agent(notice.message) if notice.message else {}


@_hook("start")
def _start(event: Event) -> Reply:
    """Note what is the user's work, before the agent's turn."""
    from deepreview.conversation.turns import begin_turn

    return begin_turn(event)


@_hook("pause")
def _pause(event: Event) -> Reply:
    """Note what is the agent's work, when its turn ends with no stop."""
    from deepreview.conversation.turns import end_turn

    return end_turn(event)


@command.command("stop")
@click.option("--rounds", type=click.FloatRange(0, 5), envvar="CLAUDE_PLUGIN_OPTION_STOP_ROUNDS", required=True)
def _stop(rounds: float) -> None:
    """Review the agent's work, and send it back if the verdict is REQUEST_CHANGES."""
    from deepreview.claude_plugin.deep_review import is_under_review
    from deepreview.commands.progress import PiProgress
    from deepreview.conversation.stop import on_stop

    event = _event()
    # In plan mode the agent could fix nothing.
    skipped = is_under_review(event) or event.permission_mode == "plan"
    progress = PiProgress(verbose=False) if event.shows_progress else None
    print(to_json({} if skipped else fitted(on_stop(event, int(rounds), progress, screen_width()), event)))
