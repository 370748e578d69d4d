"""`eval` from end to end: choose the cases and the reviewers, try each on each, and score them."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from deepreview.change.collect import Project
from deepreview.change.left_out import LeftOut
from deepreview.evaluation.cases import Case
from deepreview.evaluation.entrants import Entrant, choose_entrants
from deepreview.evaluation.folder import read_cases
from deepreview.evaluation.history import chosen_cases, mine_cases
from deepreview.evaluation.host import default_checkouts
from deepreview.evaluation.named import read_named_cases
from deepreview.evaluation.results import Attempt, CaseResult, Evaluation
from deepreview.evaluation.scoring import blocking_only, score
from deepreview.evaluation.scratch import ScratchSpace
from deepreview.evaluation.trial import Trials
from deepreview.findings.verdict import EXIT_CODES
from deepreview.model.options import Options
from deepreview.model.results import Estimate
from deepreview.panel.budget import Budget
from deepreview.problems import UsageError
from deepreview.store.cache import cache_folder
from deepreview.system.parallel import in_parallel
from deepreview.system.plain_git import forget_own_repository
from deepreview.text.strings import count
from deepreview.workspace import read_config

DEFAULT_FIXES = 10


class Source(Struct, frozen=True):
    """Where cases come from: a folder or file, or the named fixes, or else up to `limit` fixes found in the history."""

    cases: Path | None = None
    fixes: tuple[str, ...] = ()
    limit: int | None = None
    # The folder with the clones that a file of cases names.
    repositories: Path | None = None


def run_evaluation(
    options: Options, source: Source, say: Callable[[str], None], checkouts: Path | None = None
) -> Evaluation:
    """`checkouts` is where the cases that wait for the `host` reviewer are kept."""
    project = Project(options)
    _, config, problems = read_config(project, options)
    for problem in problems:
        if problem.level == "error":
            raise UsageError(str(problem))
        say(str(problem))
    forget_own_repository()
    cases = _find_cases(project, source, LeftOut(config.exclude))
    panel = choose_entrants(options, config, project.root)
    cache = cache_folder(project.root, project.repository, options.cache_dir).absolute()
    budget = Budget(config.max_calls, config.max_tokens)
    checkouts = (checkouts or default_checkouts()).absolute()

    with ScratchSpace(lambda: budget.cancelled) as scratch:
        trials = Trials(scratch, cache, budget, checkouts=checkouts, timeout=config.timeout, afresh=options.no_cache)
        if options.dry_run:
            estimates = in_parallel(lambda case: trials.estimate(case, panel), cases, config.jobs, budget.cancel)
            return _dry_run(cases, panel, estimates)
        say(f"Measuring {', '.join(str(entrant.id) for entrant in panel)} on {_kinds(cases)}.")
        results = _try_all(trials, cases, panel, config.jobs, budget, say)
    return _scored(cases, panel, results, trials)


def _find_cases(project: Project, source: Source, left_out: LeftOut) -> list[Case]:
    if source.cases and source.cases.is_dir():
        return read_cases(source.cases)
    if source.cases:
        return read_named_cases(source.cases, source.repositories, project.repository)
    if project.repository is None:
        raise UsageError("This is not a git repository, so it has no fixes to learn from. Use --cases FOLDER.")
    if source.fixes:
        return chosen_cases(project.repository, source.fixes, left_out)
    return mine_cases(project.repository, source.limit or DEFAULT_FIXES, left_out)


def _try_all(
    trials: Trials,
    cases: Sequence[Case],
    panel: Sequence[Entrant],
    jobs: int,
    budget: Budget,
    say: Callable[[str], None],
) -> list[CaseResult]:
    # By digest, so that its turn says nothing of a case, and a run that is cut short is still a fair sample.
    turns = list(itertools.product(sorted(cases, key=lambda case: case.key), panel))
    numbers = itertools.count(1)

    def alone(turn: tuple[Case, Entrant]) -> Attempt:
        case, entrant = turn
        attempt = trials.alone(case, entrant)
        if not budget.cancelled and (attempt.finished or not budget.reached):
            outcome = "waits for an answer" if attempt.waiting else attempt.outcome.replace("_", " ")
            say(f"- {next(numbers)}/{len(turns)} {case.name} ({case.kind}), {entrant.id}: {outcome}")
        return attempt

    attempts = dict(zip(turns, in_parallel(alone, turns, jobs, budget.cancel), strict=True))

    def together(case: Case) -> CaseResult:
        own = tuple(attempts[case, entrant] for entrant in panel)
        return _described(case, own, trials.together(case, panel, own))

    return in_parallel(together, cases, jobs, budget.cancel)


def _scored(cases: Sequence[Case], panel: Sequence[Entrant], results: list[CaseResult], trials: Trials) -> Evaluation:
    joint = [result.panel for result in results if result.panel]
    whole = score("Panel", None, joint)
    summary = f"Measured on {_kinds(cases)}."
    if whole.unfinished:
        summary = (
            f"INCOMPLETE: {whole.unfinished:,} of {count(len(cases), 'case')} lacked a review. "
            "Unfinished reviews are in no rate; the next run asks only for those."
        )
    return Evaluation(
        summary=summary,
        reviewers=tuple(
            score(entrant.id.name, entrant.id.stance, [result.reviewers[number] for result in results])
            for number, entrant in enumerate(panel)
        ),
        panel=whole,
        panel_blocking=score("Panel, blocking only", None, list(map(blocking_only, cases, joint))),
        cases=tuple(results),
        usage=trials.spent,
        exit_code=EXIT_CODES["INCOMPLETE"] if whole.unfinished else 0,
    )


def _dry_run(cases: Sequence[Case], panel: Sequence[Entrant], estimates: Sequence[Estimate]) -> Evaluation:
    total = Estimate(sum(one.calls for one in estimates), sum(one.input_tokens for one in estimates))
    return Evaluation(
        summary=f"Dry run: {_kinds(cases)} would take {count(total.calls, 'call')} "
        f"and about {count(total.input_tokens, 'input token')}.",
        reviewers=tuple(score(entrant.id.name, entrant.id.stance, []) for entrant in panel),
        cases=tuple(map(_described, cases)),
        estimate=total,
    )


def _described(case: Case, own: tuple[Attempt, ...] = (), joint: Attempt | None = None) -> CaseResult:
    return CaseResult(
        name=case.name, kind=case.kind, description=case.description, faults=case.faults, reviewers=own, panel=joint
    )


def _kinds(cases: Sequence[Case]) -> str:
    bugs = sum(case.kind == "bug" for case in cases)
    return f"{count(bugs, 'bug')} and {count(len(cases) - bugs, 'control')}"
