"""`deepreview rules`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from deepreview.commands import flags
from deepreview.problems import has_error
from deepreview.text.strings import count, one_line

if TYPE_CHECKING:
    from deepreview.report.text import Line
    from deepreview.tasks.listing import Listing


@click.command("rules", short_help="List the project's rules, and what is wrong with them.")
@flags.with_flags(flags.PATHS, flags.CADENCE, flags.RULE, flags.SCOPE, flags.BASE, flags.COMMITS, flags.TRUST)
@flags.output_format("text", "json")
def command(output_format: str, **fields: Any) -> int:
    """List the rules of every .deepreview file and DeepSchema, or those that match the PATHs.

    \b
    Examples:
      deepreview rules
      deepreview rules src/auth/session.py
    """
    from deepreview.commands.printing import print_as
    from deepreview.tasks.listing import list_rules

    listing = list_rules(flags.to_options(default_cadence="all", **fields))
    print_as(output_format, listing, _lines)
    return 2 if has_error(listing.problems) else 0


def _lines(listing: "Listing") -> "Iterator[Line]":
    from deepreview.report.text import line, problem_lines

    for rule in listing.rules:
        yield line("- ", (rule.name, "bold"), (f"  {rule.defining_file}, {rule.strategy}, {rule.cadence}", "dim"))
        yield line(f"  │ {one_line(rule.description, 200)}")
        excluded = f", but not {' '.join(rule.exclude_patterns)}" if rule.exclude_patterns else ""
        yield line((f"  │ {' '.join(rule.include_patterns)}{excluded}", "cyan"))
    yield from problem_lines(listing.problems)
    yield line(
        f"{count(len(listing.rules), 'rule')}." if listing.rules else "No rules. `deepreview init` proposes some."
    )
