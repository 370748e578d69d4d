"""What only a run with reviewers has to say in its result."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from deepreview.change.edited import files_edited_since
from deepreview.checks.outcome import CheckOutcome
from deepreview.findings.verdict import EXIT_CODES
from deepreview.model.outcome import PanelResult
from deepreview.model.results import Estimate, Finding, Result
from deepreview.open_findings import OpenFindings
from deepreview.problems import Problem, has_error
from deepreview.result.conclude import conclude
from deepreview.text.strings import count
from deepreview.workspace import Workspace

_NAMED_FILES = 10


def conclude_review(
    workspace: Workspace,
    checked: CheckOutcome,
    findings: Sequence[Finding],
    panel: PanelResult,
    open_findings: OpenFindings,
    *,
    checks_suffice: bool,
) -> Result:
    """`conclude`, with what only a run that has reviewers can say."""
    options, ledger = workspace.options, open_findings.ledger
    edited = [] if options.dry_run else files_edited_since(workspace.change)
    warnings = [Problem("warning", "It was edited during the review.", path) for path in edited[:_NAMED_FILES]]
    if rest := len(edited[_NAMED_FILES:]):
        warnings.append(Problem("warning", f"{count(rest, 'more file')} edited during the review."))
    panel = replace(panel, problems=(*panel.problems, *ledger.problems, *warnings))
    result = conclude(workspace, checked, findings, panel, checks_suffice=checks_suffice)
    if options.dry_run:
        return _as_dry_run(result)
    if options.shard:
        return _as_shard(result, *options.shard, is_saved=panel.is_saved and ledger.is_saved)
    summary = [result.summary]
    if panel.missing:
        summary.append(f"Missing: {', '.join(map(str, panel.missing))}.")
    if edited and result.verdict:
        summary.append(f"This is for the earlier text: {count(len(edited), 'file')} changed during the review.")
    return replace(
        result,
        summary=" ".join(summary),
        resolved=tuple(open_findings.resolved()),
        open_elsewhere=open_findings.count_elsewhere({finding.id for finding in findings}),
        commits_not_covered=_commits_not_covered(workspace),
    )


def _commits_not_covered(workspace: Workspace) -> int:
    change, start = workspace.change, workspace.branch_change.scope.base
    if change.scope.name not in ("pending", "staged") or not (change.repository and change.scope.base and start):
        return 0
    return int(change.repository.git("rev-list", "--count", f"{start}..{change.scope.base}").answer() or 0)


def _as_dry_run(result: Result) -> Result:
    each = [reviewer.estimate for reviewer in result.reviewers if reviewer.estimate]
    sections = sum((Counter(one.sections) for one in each), Counter[str]())
    estimate = Estimate(sum(one.calls for one in each), sum(one.input_tokens for one in each), dict(sections))
    needs = f"{count(estimate.calls, 'call')} and about {count(estimate.input_tokens, 'input token')}"
    return replace(
        result,
        verdict=None,
        summary=f"Dry run: {count(len(result.tasks), 'task')} would take {needs}.",
        findings=(),
        contracts=(),
        criteria_passed=(),
        estimate=estimate,
        exit_code=EXIT_CODES["INCOMPLETE"] if has_error(result.problems) else 0,
    )


def _as_shard(result: Result, number: int, shards: int, *, is_saved: bool) -> Result:
    answered = sum(task.status != "incomplete" for task in result.tasks)
    finished = answered == len(result.tasks) and is_saved and not has_error(result.problems)
    share = f"Shard {number}/{shards} answered {answered} of its {count(len(result.tasks), 'task')}"
    summary = f"{share}. It gives no verdict." if is_saved else f"{share}, but could not save them all."
    exit_code = 0 if finished else EXIT_CODES["INCOMPLETE"]
    return replace(result, verdict=None, summary=summary, criteria_passed=(), exit_code=exit_code)
