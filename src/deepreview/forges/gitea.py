"""Gitea and Forgejo. Their API has no replies and no thread ids: the comments on one line are the thread."""

import codecs
import itertools
import os
import re
from collections.abc import Callable, Sequence
from typing import TypeVar
from urllib.parse import quote

from msgspec import Struct

from deepreview.forges.address import Address
from deepreview.forges.diff import FileDiff
from deepreview.forges.github_shapes import Permission, Posted, Pull, User
from deepreview.forges.http import Http
from deepreview.forges.markers import is_ours
from deepreview.forges.protocol import Comment, Features, ForgeError, NewThread, PullRequest

T = TypeVar("T")

_PAGE_SIZE = 50


class _Review(Posted):
    comments_count: int = 0


class _LineComment(Posted):
    path: str = ""
    # The line in the new file, and that in the old. One of them is 0.
    position: int = 0
    original_position: int = 0
    resolver: User | None = None


class _Team(Struct):
    id: int
    units_map: dict[str, str] | None = None

    @property
    def may_push(self) -> bool:
        return Permission((self.units_map or {}).get("repo.code", "")).may_push


class Gitea:
    features = Features(body_limit=1_000_000, replies=False, ranges=False)

    def __init__(self, address: Address, token: str, say: Callable[[str], None]) -> None:
        self._http = Http(f"{address.server}/api/v1", token, say)
        self._repository = f"/repos/{address.project}"
        self._pull = f"{self._repository}/pulls/{address.number}"
        self._issue = f"{self._repository}/issues/{address.number}"

    def pull_request(self) -> PullRequest:
        return self._http.get(self._pull, Pull).as_pull_request()

    def account(self) -> str:
        return self._http.get("/user", User).login

    def comments(self) -> list[Comment]:
        # These come all at once, whatever page is asked for.
        comments = [row.as_comment() for row in self._http.get(f"{self._issue}/comments", list[Posted])]
        on_lines = []
        for review in self._reviews():
            if review.state != "PENDING":
                comments.append(review.as_comment())
                on_lines += self._line_comments(review)
        for row in sorted(on_lines, key=lambda row: row.id):
            thread = f"{row.path}:{row.original_position}:{row.position}"
            comments.append(row.as_comment(thread, row.resolver.login if row.resolver else None))
        return comments

    def diff(self) -> dict[str, FileDiff]:
        return split_diff(os.fsdecode(self._http.send("GET", f"{self._pull}.diff").content))

    def may_push(self, comment: Comment) -> bool | None:
        name = quote(comment.author, safe="")
        # Only an administrator of the repository may ask directly.
        if permission := self._if_allowed(f"{self._repository}/collaborators/{name}/permission", Permission):
            return permission.may_push
        if comment.author_id not in [user.id for user in self._http.get(f"{self._repository}/assignees", list[User])]:
            return False
        # In an organisation, the members of a team that only reads can be assigned too.
        teams = self._teams()
        if teams is not None and all(team.may_push for team in teams):
            return True
        for team in teams or ():
            if team.may_push and self._if_allowed(f"/teams/{team.id}/members/{name}", User) is not None:
                return True
        return None

    def add_comment(self, body: str) -> None:
        self._http.send("POST", f"{self._issue}/comments", {"body": body})

    def edit(self, comment: Comment, body: str) -> None:
        self._http.send("PATCH", f"{self._repository}/issues/comments/{comment.id}", {"body": body})

    def add_review(self, commit: str, body: str, threads: Sequence[NewThread]) -> None:
        self._discard_leftovers()
        review = {"commit_id": commit, "event": "COMMENT", "body": body, "comments": [*map(_line_comment, threads)]}
        self._http.send("POST", f"{self._pull}/reviews", review)

    def reply(self, first: Comment, body: str) -> None:
        raise ForgeError("Gitea's API has no replies.")

    def set_closed(self, first: Comment, closed: bool) -> None:
        """The API cannot."""

    def _reviews(self) -> list[_Review]:
        reviews: dict[int, _Review] = {}
        for page in itertools.count(1):
            response = self._http.send("GET", f"{self._pull}/reviews", query={"limit": _PAGE_SIZE, "page": page})
            unseen = {row.id: row for row in self._http.decode(response, list[_Review]) if row.id not in reviews}
            reviews |= unseen
            # Other people's drafts are counted and then left out, so a page before the last can be empty.
            total = response.headers.get("x-total-count", "")
            if not unseen and page * _PAGE_SIZE >= (int(total) if total.isdecimal() else 0):
                break
        return list(reviews.values())

    def _line_comments(self, review: _Review) -> list[_LineComment]:
        path = f"{self._pull}/reviews/{review.id}/comments"
        return self._http.get(path, list[_LineComment]) if review.comments_count else []

    def _discard_leftovers(self) -> None:
        """The account's draft would be published with the next review."""
        account = self.account()
        for review in self._reviews():
            if review.state != "PENDING" or not review.user or review.user.login != account:
                continue
            if not all(is_ours(row.body or "") for row in self._line_comments(review)):
                raise ForgeError(f"{account} has an unfinished review here. Submit or delete it, and run again.")
            self._http.send("DELETE", f"{self._pull}/reviews/{review.id}")

    def _teams(self) -> list[_Team] | None:
        """None if the token may not see them."""
        try:
            return self._if_allowed(f"{self._repository}/teams", list[_Team])
        except ForgeError as error:
            # The repository is a person's.
            if error.status == 405:
                return []
            raise

    def _if_allowed(self, path: str, shape: type[T]) -> T | None:
        try:
            return self._http.get(path, shape)
        except ForgeError as error:
            if error.status in (403, 404):
                return None
            raise


def split_diff(diff: str) -> dict[str, FileDiff]:
    """The output of `git diff`, by file."""
    files = {}
    for section in ("\n" + diff).split("\ndiff --git "):
        if names := re.search(r"\n--- (.*)\n\+\+\+ (.*)\n", section):
            old, new = _path(names[1]), _path(names[2])
            files[new or old] = FileDiff(old or new, section[names.end() :])
    return files


def _path(name: str) -> str:
    """Empty for the side that has no file. Git quotes an odd name as C does, and ends one with a space in a tab."""
    name = name.removesuffix("\t")
    if name.startswith('"'):
        name = os.fsdecode(codecs.decode(os.fsencode(name[1:-1]), "unicode_escape").encode("latin-1"))
    return "" if name == "/dev/null" else name[len("a/") :]


def _line_comment(thread: NewThread) -> dict[str, object]:
    line = thread.place.first
    position = {"old_position": line.old} if line.kind == "removed" else {"new_position": line.new}
    return {"path": thread.place.path, "body": thread.body, **position}
