"""The parts of GitHub's JSON that Gitea's API copies."""

from msgspec import Struct

from deepreview.forges.protocol import Comment, PullRequest


class User(Struct):
    login: str
    id: int = 0


class _Branch(Struct):
    ref: str
    sha: str


class Pull(Struct):
    head: _Branch
    base: _Branch

    def as_pull_request(self) -> PullRequest:
        return PullRequest(head=self.head.sha, target=self.base.ref, target_commit=self.base.sha)


class Posted(Struct):
    """A comment, or a review, which has a `state`. A deleted account's has no user."""

    id: int
    user: User | None = None
    body: str | None = None
    html_url: str = ""
    state: str = ""

    def as_comment(self, thread: str | None = None, closed_by: str | None = None) -> Comment:
        user = self.user or User("")
        return Comment(
            id=self.id,
            author=user.login,
            author_id=user.id,
            body=self.body or "",
            url=self.html_url,
            thread=thread,
            closed_by=closed_by,
        )


class Permission(Struct):
    permission: str

    @property
    def may_push(self) -> bool:
        return self.permission in ("write", "admin", "owner")
