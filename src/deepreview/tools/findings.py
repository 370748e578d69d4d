"""The tools that hand in a review's findings, and dismiss them."""

from pathlib import Path

from deepreview.conversation.dismissing import dismiss_findings
from deepreview.model.options import Options
from deepreview.panel import host
from deepreview.problems import UsageError
from deepreview.workspace import open_cache


def dismiss(folder: Path, finding_ids: list[str] | str, reason: str) -> dict[str, str]:
    ids = [finding_ids] if isinstance(finding_ids, str) else finding_ids
    if not ids:
        raise UsageError("'finding_ids' is empty. A review prints each finding's id.")
    return {"message": f"The agent dismissed a finding.\n{dismiss_findings(folder, ids, reason)}"}


def submit(folder: Path, review_id: str, answer: str) -> dict[str, str]:
    _, cache = open_cache(Options(folder=folder))
    host.submit(cache, review_id.strip(), answer)
    return {"recorded": review_id.strip()}
