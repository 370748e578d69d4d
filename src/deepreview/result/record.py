"""What a run leaves behind: the report, the logs, and the contracts' results."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from deepreview.checks.entropy_log import append_scan
from deepreview.findings.verdict import EXIT_CODES
from deepreview.model.results import Result
from deepreview.policy.yaml_file import PolicyError
from deepreview.problems import Level, Problem, UsageError, has_error
from deepreview.report import markdown
from deepreview.store import recurring
from deepreview.store.prune import prune
from deepreview.store.reports import save_last_check, save_report
from deepreview.system.disk import HOME_FOLDER, HOST_PROMPTS, PROMPTS, RAW_ANSWERS
from deepreview.system.tree import Tree
from deepreview.workspace import Workspace


def record_review(workspace: Workspace, result: Result) -> Result:
    root, options = workspace.change.root, workspace.options
    if options.dry_run:
        return result
    prune(workspace.cache.folder, root / PROMPTS, root / HOST_PROMPTS, root / RAW_ANSWERS)
    if result.verdict is None:
        return result
    problems: list[Problem] = []
    if options.update_contracts:
        _update_contracts(workspace, result, problems)
    _log_scan(workspace, result, problems)
    result, problems = _with(result, problems), []
    with _reporting("The report", problems):
        result = save_report(root, result, markdown.render(result))
    # A committed copy is the team's: rewriting it would show in `git status`.
    if result.report and not _is_committed(workspace, recurring.PATH):
        with _reporting(recurring.NAME, problems):
            _keep_out_of_status(workspace)
            recurring.rewrite_recurring(root)
    return _with(result, problems)


def record_check(workspace: Workspace, result: Result) -> Result:
    problems: list[Problem] = []
    prune(workspace.cache.folder)
    _log_scan(workspace, result, problems)
    if result.findings:
        with _reporting("The list of findings for `dismiss`", problems):
            save_last_check(workspace.change.root, result)
    return _with(result, problems)


def _log_scan(workspace: Workspace, result: Result, problems: list[Problem]) -> None:
    if workspace.options.entropy:
        with _reporting("The entropy log", problems):
            _keep_out_of_status(workspace)
            append_scan(workspace.change.root, workspace.change.head, [f for f in result.findings if not f.reports])


def _update_contracts(workspace: Workspace, result: Result, problems: list[Problem]) -> None:
    from deepreview.policy.contract_update import update_contract

    paths = {contract.slice: contract.path for contract in workspace.contracts}
    for contract in result.contracts:
        with _reporting(paths[contract.slice], problems, "error"):
            update_contract(workspace.change.root, paths[contract.slice], contract)


def _is_committed(workspace: Workspace, path: str) -> bool:
    repository = workspace.change.repository
    return bool(
        repository and (workspace.change.root / path).exists() and repository.git("ls-files", "--", path).answer()
    )


def _keep_out_of_status(workspace: Workspace) -> None:
    """Where the team has its own `.gitignore` in the folder, ours cannot go there, so git's private list is used."""
    repository = workspace.change.repository
    theirs = Tree(workspace.change.root, {}, open_unlisted=True).blob(f"{HOME_FOLDER}/.gitignore")
    if repository and theirs and recurring.NAME not in theirs.text:
        exclude = repository.common_folder / "info/exclude"
        lines = f"\n/{recurring.PATH}\n/{HOME_FOLDER}/entropy-log.jsonl\n".encode()
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("a+b") as file:
            if lines not in exclude.read_bytes():
                file.write(lines)


@contextmanager
def _reporting(what: str, problems: list[Problem], level: Level = "warning") -> Iterator[None]:
    """A failed write must not lose the verdict, so it becomes one more problem. A planted symlink is an error."""
    try:
        yield
    except OSError as error:
        problems.append(Problem(level, f"{what} could not be written: {error.strerror}."))
    except UsageError as error:
        problems.append(Problem("error", f"{what} was not written. {error}"))
    except PolicyError as error:
        problems.append(error.problem(level))


def _with(result: Result, problems: list[Problem]) -> Result:
    result = replace(result, problems=(*result.problems, *problems))
    if has_error(problems) and result.verdict not in ("REQUEST_CHANGES", "INCOMPLETE"):
        summary = "Something that was asked for could not be written."
        return replace(result, verdict="INCOMPLETE", summary=summary, exit_code=EXIT_CODES["INCOMPLETE"])
    return result
