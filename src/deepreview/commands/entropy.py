"""`deepreview entropy`."""

from typing import Any

import click

from deepreview.commands import flags


@click.command("entropy", short_help="Scan the whole project for duplicates and stray names.")
@flags.with_flags(flags.SCOPE, flags.BASE, flags.COMMITS, flags.RULE, flags.CACHE, flags.TRUST, flags.FAIL_ON)
@flags.output_format(*flags.RESULT_FORMATS)
def command(output_format: str, **fields: Any) -> int:
    """Scan the whole project for duplicated code and for names that break its convention. Calls no model.

    Each scan adds a line to .deep-review/entropy-log.jsonl.

    \b
    Examples:
      deepreview entropy
      deepreview entropy --rule entropy:duplicate --format markdown
    """
    from deepreview.check import run_check
    from deepreview.commands.printing import print_result

    return print_result(run_check(flags.to_options(entropy=True, **fields)), output_format)
