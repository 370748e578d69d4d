"""The `deepreview` command: finds the subcommand, and turns every failure into a message and an exit status."""

import io
import os
import signal
import sys
from importlib import import_module
from types import FrameType

import click

from deepreview import __version__
from deepreview.problems import UsageError
from deepreview.text.strings import printable, without_log_commands

# In the order that help lists them. Each is the module of that name, loaded only when it is used.
_COMMANDS = (
    *("review", "check", "entropy", "dismiss", "proof", "rules"),
    *("demo", "init", "doctor", "eval", "schema", "completion"),
    *("plan", "pass", "submit", "tool", "hook"),
)
_EXIT_USAGE, _EXIT_INCOMPLETE = 2, 3


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(
            f"deepreview.commands.{'pass_' if cmd_name == 'pass' else cmd_name}"
        ).command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            from deepreview.problems import suggestion

            ctx.fail(f"No such command {args[0]!r}. {suggestion(args[0], _COMMANDS)}")
        return super().resolve_command(ctx, args)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, "--version", prog_name="deepreview", message="%(prog)s %(version)s")
def main() -> None:
    """An independent review of a code change, by isolated reviewers from different models.

    \b
    Examples:
      deepreview demo              see it work on a sample, with no account
      deepreview review            review this branch against its base
      deepreview check --all       only the exact checks, on the whole project

    \b
    Exit status: 0 APPROVE, CONCERN or nothing to review; 1 REQUEST_CHANGES;
                 2 a wrong call; 3 INCOMPLETE.
    """


def run() -> int:
    """Returns the exit status."""
    received: list[int] = []

    def interrupt(number: int, _: FrameType | None) -> None:
        received.append(number)
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT:
            signal.signal(number, interrupt)
    # Python has no stream for a descriptor that was closed.
    sys.stdout, sys.stderr = (stream or io.StringIO() for stream in (sys.stdout, sys.stderr))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    status = _status_of_command()
    return 128 + received[0] if received else status


def _status_of_command() -> int:
    try:
        status = main(prog_name="deepreview", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except UsageError as error:
        return _fail(str(error), _EXIT_USAGE)
    except (KeyboardInterrupt, click.Abort):
        return _fail("Interrupted.", 128 + signal.SIGINT)
    except OSError as error:
        # If it was standard output that failed, what is still buffered must not fail again at exit.
        sys.stdout = io.StringIO()
        return _fail(f"{error.filename or 'Input or output failed'}: {error.strerror or error}.", _EXIT_INCOMPLETE)
    except MemoryError:
        return _fail("There is not enough memory for this change.", _EXIT_INCOMPLETE)
    except Exception as error:
        if os.environ.get("DEEPREVIEW_DEBUG"):
            raise
        message = f"An internal error stopped the run: {error!r}. Set DEEPREVIEW_DEBUG=1 to see where, and report it."
        return _fail(message, _EXIT_INCOMPLETE)
    return status if isinstance(status, int) else 0


def _fail(message: str, status: int) -> int:
    print(f"deepreview: {without_log_commands(printable(message))}", file=sys.stderr)
    return status
