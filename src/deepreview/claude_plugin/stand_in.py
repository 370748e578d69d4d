"""The plugin's `code-reviewer` agent, which takes the place of a nested `claude` that has no login.

Its answers go from its own stop event to the cache, so they never pass through the author's hands.
"""

import json
import re
from pathlib import Path

from msgspec.structs import replace

from deepreview.change.collect import Project
from deepreview.conversation.event import Event, Reply, block, tell_user
from deepreview.model.options import Options
from deepreview.model.outcome import HOST
from deepreview.model.results import Result
from deepreview.panel.choose import choose_panel, named_reviewers
from deepreview.panel.host import submission, submit
from deepreview.problems import UsageError
from deepreview.reviewers.claude import Claude
from deepreview.system.disk import HOST_PROMPTS
from deepreview.tasks.matching import ID_PATTERN
from deepreview.workspace import open_cache, read_config

AGENT = "deepreview:code-reviewer"


def with_stand_in(options: Options) -> Options:
    """The usual panel, with `host` in place of a `claude` that could not review."""
    config = read_config(Project(options), options)[1]
    members = choose_panel(options, config).members
    standard = [member for member in members if member.id.stance == "standard"]
    claudes = [member for member in standard if isinstance(member.reviewer, Claude)]
    # The default panel always has Claude, though inside Claude Code `claude` need not be on PATH.
    wants_claude = bool(claudes) or not named_reviewers(options, config)
    if not wants_claude or any(member.reviewer and member.reviewer.readiness().ready for member in claudes[:1]):
        return options
    others = (member.id.name for member in standard if member not in claudes)
    adversaries = (member.id.name for member in members if member not in standard)
    return replace(options, reviewers=(HOST, *others), adversaries=tuple(adversaries))


def waiting_notice(result: Result, options: Options) -> str | None:
    """What to print in place of the result, while the agent has prompts to answer."""
    files = [task.prompt_file for task in result.tasks if task.prompt_file]
    if not files:
        return None
    root = Project(options).root
    lines = [f"There is no verdict yet. Start one {AGENT} agent for each of these prompt files:"]
    return "\n".join([*lines, *(f"  {root / file}" for file in files), "Then run the same command again."])


def take_answer(event: Event) -> Reply:
    prompt = _first_prompt(Path(event.agent_transcript_path))
    named = re.fullmatch(rf"(.*)/{re.escape(HOST_PROMPTS)}/({ID_PATTERN})\.md", prompt.strip())
    project, cache = open_cache(Options(folder=event.folder))
    if not named or Path(named[1]) != project.root:
        return tell_user(f"{AGENT} was given more than the path of a prompt file, so its answer is discarded.")
    try:
        submit(cache, named[2], event.last_assistant_message)
    except UsageError as error:
        if event.stop_hook_active or submission(cache, named[2]) is None:
            return tell_user(f"{AGENT} gave no usable answer. {error}")
        return block(f"{error} Reply with only the JSON answer that the prompt file asks for.")
    return {}


def _first_prompt(transcript: Path) -> str:
    with transcript.open("rb") as lines:
        content = next((entry["message"]["content"] for entry in map(json.loads, lines) if entry["type"] == "user"), "")
    return content if isinstance(content, str) else ""
