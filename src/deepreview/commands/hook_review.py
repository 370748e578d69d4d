"""`deepreview hook review`: `review` as the hosts run it, for `/deep-review`, Pi's `/review` and the agent's tool."""

import shlex
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource
from msgspec.structs import replace

from deepreview.claude_plugin import deep_review, stand_in
from deepreview.commands import flags, review
from deepreview.commands.printing import NOT_REPEATED, print_result
from deepreview.conversation.rule_review import panel_for_rules
from deepreview.conversation.wording import cut, for_host
from deepreview.model.options import Options
from deepreview.model.results import Result
from deepreview.problems import UsageError
from deepreview.report.text import View, plain, result_lines
from deepreview.text.encoding import to_json

# Both hosts cut a longer result on their own, and Claude Code does not say where the rest is.
_MOST_CHARACTERS = 28_000
_EXIT_WAITING = 3
_OUR_FLAGS = ("--in-pi", "--rules-only", "--by-agent")
_PASSED_ON = {*Options.__struct_fields__, "pr", "output_format", "verbose"} - {"shard"}
# With these an author could choose its own judge.
_NOT_FOR_AGENTS = {
    "reviewers": "--reviewer",
    "adversaries": "--adversary",
    "cache_dir": "--cache-dir",
    "no_cache": "--no-cache",
    "block_on": "--block-on",
    "quorum": "--quorum",
}


class _InAHost(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click's own message would show the usage of a command that nobody typed."""
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            raise UsageError(f"{error.format_message()} It takes the options of a review in the terminal.") from None


@click.command("review", cls=_InAHost, params=[flag for flag in review.command.params if flag.name in _PASSED_ON])
@click.option("--in-pi", is_flag=True, hidden=True)
@click.option("--rules-only", is_flag=True, hidden=True)
@click.option("--by-agent", is_flag=True, hidden=True)
@click.pass_context
def command(context: click.Context, /, **_: Any) -> int:
    """Review the pending change, with the options of `deepreview review`."""
    try:
        options = _options(context)
        return _review_in_pi(options, context) if context.params["in_pi"] else _review_in_claude(options, context)
    except UsageError as error:
        raise UsageError(for_host(str(error))) from None


def parse(words: Sequence[str], folder: Path) -> Options:
    """What the command would make of these words. Raises UsageError."""
    try:
        return replace(_options(command.make_context("/deep-review", list(words), help_option_names=[])), folder=folder)
    except click.UsageError as error:
        raise UsageError(error.format_message()) from None


def _options(context: click.Context) -> Options:
    fields = {name: value for name, value in context.params.items() if name in (*Options.__struct_fields__, "pr")}
    for name, flag in _NOT_FOR_AGENTS.items():
        if context.params["by_agent"] and fields[name]:
            raise UsageError(f"{flag} is the user's to choose. They can give it to /deep-review.")
    scope_is_open = context.get_parameter_source("scope") == ParameterSource.DEFAULT and not fields["commits"]
    if scope_is_open and not fields["rules_only"]:
        fields["scope"] = "pending"
    return flags.to_options(**fields)


def _review_in_claude(options: Options, context: click.Context) -> int:
    if notice := deep_review.sandbox_notice(sys.argv[3:]):
        print(notice)
        return _EXIT_WAITING
    if options.dry_run:
        announcement, details = deep_review.dry_run(options)
        print(f"deepreview plan\n{announcement}\nCommand: the one that printed this, without --dry-run\n\n{details}")
        return 0
    result = review.review_in_terminal(stand_in.with_stand_in(options), verbose=context.params["verbose"])
    if notice := stand_in.waiting_notice(result, options):
        print(notice)
        return _EXIT_WAITING
    print(_text(result, context))
    return result.exit_code


def _review_in_pi(options: Options, context: click.Context) -> int:
    """Prints JSON: the text to show, or the prompts that Pi must have answered before it runs this again."""
    chosen = panel_for_rules(options) if options.rules_only else options
    result = review.review_in_terminal(chosen, verbose=context.params["verbose"])
    waiting = [task for task in result.tasks if task.prompt_file]
    print(to_json({"text": _text(result, context), "tasks": waiting}))
    return result.exit_code


def _text(result: Result, context: click.Context) -> str:
    if (output_format := context.params["output_format"]) != "text":
        with redirect_stdout(StringIO()) as printed:
            print_result(result, output_format)
        return printed.getvalue().rstrip()
    text = plain(result_lines(result, View(again=_again(context)))).rstrip()
    return cut(for_host(text), _MOST_CHARACTERS, result.report or for_host("the output of `deepreview review`"))


def _again(context: click.Context) -> str:
    """How whoever asked for this review can ask for it once more."""
    if context.params["by_agent"]:
        return "deepreview_review"
    words = [word for word in sys.argv[3:] if word not in (*_OUR_FLAGS, *NOT_REPEATED)]
    return shlex.join(["/review" if context.params["rules_only"] else "/deep-review", *words])
