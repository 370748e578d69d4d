"""Which reviewers work here, and which of them a review would use. No model is called."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir

from msgspec import Struct

from deepreview.change.collect import Project
from deepreview.model.answers import Stance
from deepreview.model.options import Options
from deepreview.model.outcome import HOST
from deepreview.panel.choose import Panel, choose_panel
from deepreview.policy.config import ConfigFile, load_config
from deepreview.problems import Problem, UsageError, has_error
from deepreview.proof.sandboxes import sandbox_readiness
from deepreview.reviewers.keyed_api import AnthropicApi, OpenAiApi
from deepreview.reviewers.protocol import Readiness, ReviewerError
from deepreview.reviewers.registry import PROGRAMS, make_reviewer


class Checked(Struct, frozen=True):
    name: str
    ready: bool
    detail: str
    remedy: str
    # Where its prompts go. Empty for one that cannot review and that nobody has named.
    destination: str = ""


class Member(Struct, frozen=True):
    name: str
    stance: Stance
    ready: bool


class Diagnosis(Struct, frozen=True, kw_only=True):
    version: int = 1
    ready: bool
    reviewers: tuple[Checked, ...]
    panel: tuple[Member, ...]
    proofs: Readiness
    advice: str
    problems: tuple[Problem, ...]


def diagnose(options: Options) -> Diagnosis:
    project = Project(options)
    config, problems = load_config(project.policy_tree)
    try:
        panel = choose_panel(options, config)
    except UsageError as error:
        panel = Panel((), ())
        problems.append(Problem("error", str(error)))

    chosen = [member.id.name for member in panel.everyone]
    named = [*chosen, *config.reviewers, *config.adversaries]
    # A program is listed by its bare name unless it is named with a model.
    programs = [name for name in PROGRAMS if not any(spec.startswith(f"{name}:") for spec in named)]
    specs = list(dict.fromkeys((*named, *programs)))
    # A `command:` reviewer's path is from the root.
    with chdir(project.root), ThreadPoolExecutor() as pool:
        found = dict(zip(specs, pool.map(lambda spec: _check(spec, config, spec in named), specs), strict=True))
    for api in (AnthropicApi(""), OpenAiApi("")):
        if not any(spec.startswith(f"{api.name}:") for spec in specs):
            spec, state = f"{api.name}:MODEL", api.key_readiness()
            found[spec] = Checked(
                spec, state.ready, state.detail, state.remedy, api.destination() if state.ready else ""
            )

    members = tuple(Member(one.id.name, one.id.stance, found[one.id.name].ready) for one in panel.members)
    someone = any(member.ready for member in members)
    return Diagnosis(
        ready=someone and not has_error(problems),
        reviewers=tuple(found.values()),
        panel=members,
        proofs=sandbox_readiness(project.root, config),
        advice="" if someone or has_error(problems) else _advice([spec for spec in found if found[spec].ready]),
        problems=tuple(problems),
    )


def _check(spec: str, config: ConfigFile, is_named: bool) -> Checked:
    if spec.strip().lower() == HOST:
        return Checked(spec, True, "your coding agent answers the tasks", "", "your coding agent's model")
    try:
        reviewer = make_reviewer(spec, claude_model=config.review_model)
    except UsageError as error:
        return Checked(spec, False, str(error), "")
    try:
        state = reviewer.readiness()
    except ReviewerError as error:
        state = Readiness(False, str(error))
    destination = reviewer.destination() if state.ready or is_named else ""
    return Checked(spec, state.ready, state.detail, state.remedy, destination)


def _advice(usable: list[str]) -> str:
    if usable:
        return f"Nobody on the panel can review. Use one that is ready: deepreview review --reviewer {usable[0]}"
    return (
        "Nobody can review. Set up one of the above, or use a local model with --reviewer ollama:MODEL. "
        "Until then `deepreview check` works, as it needs no model."
    )
