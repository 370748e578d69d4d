"""Which pull request is meant, from a URL or from the CI's variables. Nothing in the project has a say."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from deepreview.problems import UsageError

ForgeName = Literal["github", "gitlab", "gitea"]

_NAME = r"(?!\.\.?/)[\w.-]+"
_NUMBER = r"(?P<number>[0-9]{1,12})(?:/.*)?"
_PATHS: dict[ForgeName, str] = {
    "gitlab": rf"(?P<prefix>)/(?P<project>{_NAME}(?:/{_NAME})*)/-/merge_requests/{_NUMBER}",
    "github": rf"(?P<prefix>)/(?P<project>{_NAME}/{_NAME})/pull/{_NUMBER}",
    "gitea": rf"(?P<prefix>(?:/{_NAME})*?)/(?P<project>{_NAME}/{_NAME})/pulls/{_NUMBER}",
}
_FORMS = "…/OWNER/REPO/pull/N (GitHub), …/PROJECT/-/merge_requests/N (GitLab) or …/OWNER/REPO/pulls/N (Gitea, Forgejo)"


class Address(Struct, frozen=True):
    forge: ForgeName
    # With the folder that the forge is served from, if there is one.
    server: str
    project: str
    number: int

    @property
    def url(self) -> str:
        kind = {"github": "pull", "gitlab": "-/merge_requests", "gitea": "pulls"}[self.forge]
        return f"{self.server}/{self.project}/{kind}/{self.number}"


class _Numbered(Struct):
    number: int = 0
    # In an issue, this is there if the issue is a pull request.
    pull_request: object = None


class _Event(Struct):
    pull_request: _Numbered | None = None
    issue: _Numbered | None = None


def find_address(url: str, environment: Mapping[str, str]) -> Address:
    """An empty `url` stands for the pull request of this CI job."""
    url = url.strip() or _url_of_job(environment)
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise UsageError(f"--post takes the URL of a pull request, which starts with https://: {_FORMS}.")
    if parts.username is not None:
        raise UsageError("The URL after --post holds a login. Leave that out: the token comes from the environment.")
    server, path = f"{parts.scheme}://{parts.netloc.lower()}", parts.path
    # A GitLab project has any number of groups above it, so only the CI can tell them from the server's own folder.
    gitlab = environment.get("CI_SERVER_URL", "").rstrip("/")
    if gitlab.startswith(f"{server}/") and f"{server}{path}".startswith(f"{gitlab}/"):
        server, path = gitlab, f"{server}{path}".removeprefix(gitlab)
    for forge, pattern in _PATHS.items():
        if found := re.fullmatch(pattern, path, re.ASCII):
            return Address(forge, server + found["prefix"], found["project"], int(found["number"]))
    raise UsageError(f"{server}{path} is not the URL of a pull request. Expected {_FORMS}.")


def _url_of_job(environment: Mapping[str, str]) -> str:
    project, number = environment.get("CI_MERGE_REQUEST_PROJECT_URL"), environment.get("CI_MERGE_REQUEST_IID")
    if project and number:
        return f"{project}/-/merge_requests/{number}"
    # Gitea and Forgejo set GitHub's variables too.
    server, project = environment.get("GITHUB_SERVER_URL"), environment.get("GITHUB_REPOSITORY")
    if server and project and (number := _number_of_job(environment)):
        is_gitea = environment.get("GITEA_ACTIONS") or environment.get("FORGEJO_ACTIONS")
        return f"{server.rstrip('/')}/{project}/{'pulls' if is_gitea else 'pull'}/{number}"
    raise UsageError("--post found no pull request in the variables of this CI job. Give its URL: --post URL.")


def _number_of_job(environment: Mapping[str, str]) -> str | None:
    if ref := re.fullmatch(r"refs/pull/([0-9]+)/(?:merge|head)", environment.get("GITHUB_REF", "")):
        return ref[1]
    try:
        event = msgspec.json.decode(Path(environment.get("GITHUB_EVENT_PATH", "")).read_bytes(), type=_Event)
    except (OSError, msgspec.DecodeError):
        return None
    if event.pull_request:
        return str(event.pull_request.number)
    return str(event.issue.number) if event.issue and event.issue.pull_request else None
