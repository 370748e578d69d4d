"""`review --post`: read the pull request, run the one pipeline with what it remembers, and post the result."""

import os
import shlex
from collections.abc import Callable

from msgspec.structs import replace

from deepreview.forges.address import Address, find_address
from deepreview.forges.checkout import find_base, is_merge_of, require_clean
from deepreview.forges.memory import Memory, read_memory
from deepreview.forges.protocol import Forge, ForgeError, PullRequest
from deepreview.forges.publish import Publisher
from deepreview.forges.registry import FORGES
from deepreview.forges.round import Round
from deepreview.forges.scrub import private_texts, without
from deepreview.forges.tokens import secrets_in_environment, take_token, token_variables
from deepreview.ledger import Ledger
from deepreview.model.options import Options
from deepreview.model.results import Result
from deepreview.panel.progress import Progress
from deepreview.problems import Problem, UsageError
from deepreview.result.conclude import Interrupted
from deepreview.review import review_workspace
from deepreview.system.git import find_repository
from deepreview.workspace import open_workspace


def review_and_post(options: Options, url: str, progress: Progress, say: Callable[[str], None]) -> Result:
    """An empty `url` stands for the pull request of this CI job. `say` tells the user what is going on."""
    if options.scope != "branch" or options.commits is not None:
        raise UsageError("--post reviews the whole pull request, so it takes neither --scope nor --commits.")
    address, secrets = find_address(url, os.environ), secrets_in_environment()
    forge = FORGES[address.forge](address, take_token(address.forge), say)
    repository = find_repository(options.folder)
    if not repository:
        raise UsageError("--post needs a checkout of the pull request, and this is not a git repository.")
    pull, account = _identify(forge, address)
    base = options.base or find_base(repository, address, pull)
    merged = is_merge_of(repository, pull, base)
    require_clean(repository, options)

    def read() -> Memory:
        return read_memory(forge.comments(), account, forge.may_push)

    memory, problems = _recall(read)
    workspace = open_workspace(replace(options, base=base))
    workspace.problems += problems
    workspace.dismissals += memory.dismissals if memory else ()
    ledger = Ledger(workspace, memory.events if memory else ())
    result = review_workspace(workspace, progress, ledger=ledger)
    if not memory or options.dry_run or options.shard:
        return result

    private = private_texts(result, secrets)
    this = Round(
        result=without(result, private),
        commit=pull.head,
        merged=merged,
        before=memory,
        events=without({key: tuple(events) for key, events in ledger.events_by_finding().items()}, private),
        still_open=frozenset(one.history.id for one in ledger.standings if one.status in ("open", "unseen")),
        narrowed_by=_narrowing(options),
    )
    try:
        problems = Publisher(forge, read, this).publish()
    except KeyboardInterrupt as interrupt:
        raise Interrupted(_with(result, [Problem("warning", "Posting was interrupted.")])) from interrupt
    if not problems:
        say(f"Posted to {address.url}")
    return _with(result, problems)


def _identify(forge: Forge, address: Address) -> tuple[PullRequest, str]:
    """The pull request, and the token's account."""
    variables = token_variables(address.forge)
    try:
        pull = forge.pull_request()
    except ForgeError as error:
        if error.status == 404:
            raise UsageError(f"There is no such pull request, or {variables} may not see it: {address.url}") from None
        advice = f" Check {variables}." if error.status in (401, 403) else ""
        raise UsageError(f"The pull request could not be read. {error}{advice}") from None
    try:
        return pull, forge.account()
    except ForgeError as error:
        raise UsageError(f"It is not known whose the token is. {error} Check {variables} and its scopes.") from None


def _recall(read: Callable[[], Memory]) -> tuple[Memory | None, list[Problem]]:
    try:
        memory = read()
    except ForgeError as error:
        # An error, since a finding that is open there would be missed.
        return None, [
            Problem("error", f"The pull request's comments could not be read, so nothing was posted. {error}")
        ]
    spoiled = "The hidden part of {} was edited, so a finding that only it remembered is forgotten."
    return memory, [Problem("warning", spoiled.format(comment.url)) for comment in memory.damaged]


def _narrowing(options: Options) -> str:
    words = [word for rule in options.rules for word in ("--rule", rule)]
    if options.cadence == "pull_request":
        words.append("--pr")
    return shlex.join([*words, *options.paths])


def _with(result: Result, problems: list[Problem]) -> Result:
    return replace(result, problems=(*result.problems, *problems))
