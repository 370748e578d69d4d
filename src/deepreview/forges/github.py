"""GitHub, also Enterprise. Only GraphQL tells whether a thread is closed, and whose an Actions token is."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar
from urllib.parse import quote, urlsplit

from msgspec import Struct

from deepreview.forges.address import Address
from deepreview.forges.diff import FileDiff
from deepreview.forges.github_shapes import Permission, Posted, Pull, User
from deepreview.forges.http import Http
from deepreview.forges.protocol import Comment, Features, ForgeError, NewThread, PullRequest
from deepreview.text.strings import one_line

T = TypeVar("T")

_VIEWER = "query { viewer { login } }"
_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes {
          id isResolved viewerCanResolve viewerCanUnresolve
          resolvedBy { login }
          comments(first: 1) { nodes { fullDatabaseId } }
        }
      }
    }
  }
}"""
_CLOSE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { clientMutationId } }"
_REOPEN = "mutation($id: ID!) { unresolveReviewThread(input: {threadId: $id}) { clientMutationId } }"


class _File(Struct):
    filename: str
    previous_filename: str | None = None
    # There is none for a binary or a very large file.
    patch: str = ""


class _LineComment(Posted):
    in_reply_to_id: int | None = None


class _Error(Struct):
    message: str
    type: str = ""


class _Answer(Struct, Generic[T]):
    data: T | None = None
    errors: tuple[_Error, ...] = ()


class _Viewer(Struct):
    viewer: User


class _PageInfo(Struct, rename="camel"):
    has_next_page: bool = False
    end_cursor: str | None = None


class _Page(Struct, Generic[T], rename="camel"):
    nodes: list[T]
    page_info: _PageInfo | None = None


class _CommentId(Struct, rename="camel"):
    full_database_id: str


class _Thread(Struct, rename="camel"):
    id: str
    is_resolved: bool
    viewer_can_resolve: bool
    viewer_can_unresolve: bool
    resolved_by: User | None
    comments: _Page[_CommentId]

    @property
    def closed_by(self) -> str | None:
        if not self.is_resolved:
            return None
        return self.resolved_by.login if self.resolved_by else ""


class _Threads(Struct):
    # Its one key is `reviewThreads`, within the one key `pullRequest`.
    repository: dict[str, dict[str, _Page[_Thread]]]


def api_urls(server: str) -> tuple[str, str]:
    """Those of the REST API and of GraphQL."""
    host = urlsplit(server).netloc.removeprefix("www.")
    if host == "github.com" or host.endswith(".ghe.com"):
        return f"https://api.{host}", f"https://api.{host}/graphql"
    return f"{server}/api/v3", f"{server}/api/graphql"


class GitHub:
    features = Features(body_limit=65_536, replies=True, ranges=True)

    def __init__(self, address: Address, token: str, say: Callable[[str], None]) -> None:
        rest, self._graphql_url = api_urls(address.server)
        self._http = Http(rest, token, say)
        self._address = address
        self._repository = f"/repos/{address.project}"
        self._pull = f"{self._repository}/pulls/{address.number}"
        self._issue = f"{self._repository}/issues/{address.number}"
        # By the id of their first comment, as `comments` last read them.
        self._threads: dict[str, _Thread] = {}

    def pull_request(self) -> PullRequest:
        return self._http.get(self._pull, Pull).as_pull_request()

    def account(self) -> str:
        return self._graphql(_VIEWER, _Viewer).viewer.login

    def comments(self) -> list[Comment]:
        reviews = self._http.get_all(f"{self._pull}/reviews", Posted)
        posted = self._http.get_all(f"{self._issue}/comments", Posted)
        posted += [review for review in reviews if review.state != "PENDING"]
        comments = [row.as_comment() for row in posted]
        on_lines = self._http.get_all(f"{self._pull}/comments", _LineComment)
        self._threads = self._read_threads() if on_lines else {}
        for row in sorted(on_lines, key=lambda row: row.id):
            first = str(row.in_reply_to_id or row.id)
            comments.append(row.as_comment(first, self._threads[first].closed_by if first in self._threads else None))
        return comments

    def diff(self) -> dict[str, FileDiff]:
        files = self._http.get_all(f"{self._pull}/files", _File)
        return {file.filename: FileDiff(file.previous_filename or file.filename, file.patch) for file in files}

    def may_push(self, comment: Comment) -> bool | None:
        path = f"{self._repository}/collaborators/{quote(comment.author, safe='')}/permission"
        try:
            return self._http.get(path, Permission).may_push
        except ForgeError as error:
            if error.status not in (403, 404):
                raise
            return False if error.status == 404 else None

    def add_comment(self, body: str) -> None:
        self._http.send("POST", f"{self._issue}/comments", {"body": body})

    def edit(self, comment: Comment, body: str) -> None:
        kind = "pulls" if comment.thread else "issues"
        self._http.send("PATCH", f"{self._repository}/{kind}/comments/{comment.id}", {"body": body})

    def add_review(self, commit: str, body: str, threads: Sequence[NewThread]) -> None:
        review = {"commit_id": commit, "event": "COMMENT", "body": body, "comments": [*map(_line_comment, threads)]}
        self._http.send("POST", f"{self._pull}/reviews", review)

    def reply(self, first: Comment, body: str) -> None:
        self._http.send("POST", f"{self._pull}/comments/{first.id}/replies", {"body": body})

    def set_closed(self, first: Comment, closed: bool) -> None:
        thread = self._threads.get(str(first.id))
        if not thread or not (thread.viewer_can_resolve if closed else thread.viewer_can_unresolve):
            return
        try:
            self._graphql(_CLOSE if closed else _REOPEN, dict[str, object], id=thread.id)
        except ForgeError as error:
            # It takes `contents: write`, which a job that reviews should not have.
            if error.status != 403:
                raise

    def _read_threads(self) -> dict[str, _Thread]:
        owner, name = self._address.project.split("/")
        threads, after = {}, None
        while True:
            answer = self._graphql(_THREADS, _Threads, owner=owner, name=name, number=self._address.number, after=after)
            page = answer.repository["pullRequest"]["reviewThreads"]
            for thread in page.nodes:
                for first in thread.comments.nodes:
                    threads[first.full_database_id] = thread
            if not page.page_info or not page.page_info.has_next_page:
                return threads
            after = page.page_info.end_cursor

    def _graphql(self, query: str, shape: type[T], **variables: object) -> T:
        response = self._http.send("POST", self._graphql_url, {"query": query, "variables": variables}, repeatable=True)
        if errors := self._http.decode(response, _Answer[object]).errors:
            status = 403 if errors[0].type == "FORBIDDEN" else None
            raise ForgeError(f"{self._http.host} answered: {one_line(errors[0].message, 300).rstrip('.')}.", status)
        data: T | None = self._http.decode(response, _Answer[shape]).data  # type: ignore[valid-type]
        if data is None:
            raise ForgeError(f"{self._http.host} answered a query with no data.")
        return data


def _line_comment(thread: NewThread) -> dict[str, object]:
    first, last = thread.place.first, thread.place.last
    comment: dict[str, object] = {"path": thread.place.path, "body": thread.body}
    if last.kind == "removed":
        return comment | {"line": last.old, "side": "LEFT"}
    if first != last:
        comment |= {"start_line": first.new, "start_side": "RIGHT"}
    return comment | {"line": last.new, "side": "RIGHT"}
