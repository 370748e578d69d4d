"""The repository that `demo` reviews: a small shop, and a branch with planted faults."""

import re
import shlex
import shutil
import tempfile
from importlib.resources import files
from pathlib import Path

from msgspec.structs import replace

from deepreview.checks.outcome import CheckOutcome
from deepreview.model.options import Options
from deepreview.model.results import Finding, Report
from deepreview.problems import UsageError
from deepreview.review import review_tasks
from deepreview.system.git_call import GitError
from deepreview.system.plain_git import forget_own_repository, plain_git, plain_init
from deepreview.tasks.for_review import tasks_to_review
from deepreview.tasks.selection import select
from deepreview.workspace import open_cache, open_workspace

BASE_BRANCH, CHANGE_BRANCH = "main", "discount-codes"
_INJECTED = "shop/storage/codes.py"


def build_sample() -> Path:
    """Returns its root, a new temporary folder that is the caller's to keep."""
    if not shutil.which("git"):
        raise GitError("The demo needs git, which was not found on PATH. Install it and try again.")
    forget_own_repository()
    root = Path(tempfile.mkdtemp(prefix="deepreview-demo-")).resolve()
    plain_init(root, BASE_BRANCH)
    _commit(root, "sample_main.txt", "Take orders for books")
    plain_git(root, "checkout", "-b", CHANGE_BRANCH)
    _commit(root, "sample_change.txt", "Add discount codes")
    return root


def prove_in_sample(root: Path) -> Finding:
    """A review with `--prove` whose reviewer replays a recorded answer. Raises UsageError if there is no sandbox."""
    with tempfile.TemporaryDirectory() as name:
        # A cache of its own, so that the recorded reviewer leaves no open finding in the sample.
        answer, cache = Path(name) / "answer.json", Path(name) / "cache"
        answer.write_bytes(files(__package__).joinpath("sample_answer.json").read_bytes())
        reviewer = f"command:{shlex.join(['cat', str(answer)])}"
        options = Options(folder=root, base=BASE_BRANCH, reviewers=(reviewer,), prove=True, cache_dir=cache)
        workspace = open_workspace(replace(options, rules=("safe_sql",)))
        tasks = tasks_to_review(workspace, select(workspace, (), built_in=False), CheckOutcome())
        result = review_tasks(workspace, [task for task in tasks if _INJECTED in task.paths], CheckOutcome())
        if not result.findings:
            raise UsageError(result.summary)
        # `deepreview proof` then works in the sample.
        shutil.copytree(cache / "proofs", open_cache(Options(folder=root))[1].folder / "proofs", dirs_exist_ok=True)
    return replace(result.findings[0], reports=(Report("a recorded answer", "standard", "", "critical"),))


def _commit(root: Path, bundle: str, message: str) -> None:
    """A bundle holds many files as one text, so that no tool takes their faults for ours."""
    _, *pieces = re.split(r"(?m)^==> (.+) <==\n", files(__package__).joinpath(bundle).read_text("utf-8"))
    for path, content in zip(pieces[::2], pieces[1::2], strict=True):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content, "utf-8")
    plain_git(root, "add", "--all")
    plain_git(root, "commit", "--message", message)
