import json
import sys
from pathlib import Path

import click

from deepreview.conversation.wording import for_agent
from deepreview.problems import UsageError
from deepreview.text.encoding import to_json
from deepreview.tools import TOOLS, call_tool, find_tool, full_name

MAX_ARGUMENT_BYTES = 10_000_000


@click.command("tool", epilog="\b\nTools:\n" + "\n".join(f"  {full_name(name)}" for name in TOOLS))
@click.argument("name")
def command(name: str) -> None:
    """Run one deepwork_* tool for a host agent.

    Its arguments are a JSON object on standard input, and its result is JSON on standard output.
    A failure prints {"error": "..."} and exits 2.

    \b
    Examples:
      deepreview tool deepwork_get_workflows
      echo '{"files": ["src/app.py"]}' | deepreview tool get_review_instructions
    """
    try:
        tool = find_tool(name)
        click.echo(to_json(call_tool(tool, Path.cwd(), _read_arguments())))
    except (UsageError, OSError) as error:
        click.echo(to_json({"error": for_agent(str(error))}))
        sys.exit(2)


def _read_arguments() -> dict[str, object]:
    typed = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(MAX_ARGUMENT_BYTES + 1)
    if len(typed) > MAX_ARGUMENT_BYTES:
        raise UsageError("The arguments are over 10 MB, the limit.")
    try:
        arguments = json.loads(typed) if typed.strip() else {}
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The arguments on standard input are not valid JSON: {error}.") from None
    if not isinstance(arguments, dict):
        raise UsageError('The arguments on standard input must be a JSON object, such as {"name": "value"}.')
    return arguments
