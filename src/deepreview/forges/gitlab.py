"""GitLab. A review is a set of draft notes that are published together."""

from collections.abc import Callable, Sequence
from hashlib import sha1
from urllib.parse import quote

from msgspec import Struct

from deepreview.forges.address import Address
from deepreview.forges.diff import DiffLine, FileDiff, Place
from deepreview.forges.http import Http
from deepreview.forges.markers import is_ours
from deepreview.forges.protocol import Comment, Features, ForgeError, NewThread, PullRequest

_DEVELOPER = 30


class _User(Struct):
    username: str
    id: int = 0


class _DiffRefs(Struct):
    base_sha: str | None
    start_sha: str
    head_sha: str


class _MergeRequest(Struct):
    sha: str
    target_branch: str
    # Empty for a moment after the merge request is made.
    diff_refs: _DiffRefs | None = None


class _Note(Struct):
    id: int
    author: _User
    body: str
    type: str | None = None
    system: bool = False
    resolved: bool | None = None
    resolved_by: _User | None = None


class _Discussion(Struct):
    id: str
    notes: list[_Note]


class _File(Struct):
    old_path: str
    new_path: str
    diff: str = ""


class _Draft(Struct):
    id: int
    note: str


class _Member(Struct):
    access_level: int
    state: str = "active"


class GitLab:
    features = Features(body_limit=1_000_000, replies=True, ranges=True, suggestion="suggestion:-{above}+0")

    def __init__(self, address: Address, token: str, say: Callable[[str], None]) -> None:
        self._http = Http(f"{address.server}/api/v4", token, say)
        self._url = address.url
        self._project = f"/projects/{quote(address.project, safe='')}"
        self._request = f"{self._project}/merge_requests/{address.number}"

    def pull_request(self) -> PullRequest:
        found = self._http.get(self._request, _MergeRequest)
        start = found.diff_refs.start_sha if found.diff_refs else ""
        return PullRequest(head=found.sha, target=found.target_branch, target_commit=start)

    def account(self) -> str:
        return self._http.get("/user", _User).username

    def comments(self) -> list[Comment]:
        comments = []
        for discussion in self._http.get_all(f"{self._request}/discussions", _Discussion):
            on_line = any(note.type == "DiffNote" for note in discussion.notes)
            thread = discussion.id if on_line else None
            comments += [self._comment(note, thread) for note in discussion.notes if not note.system]
        return sorted(comments, key=lambda comment: comment.id)

    def diff(self) -> dict[str, FileDiff]:
        files = self._http.get_all(f"{self._request}/diffs", _File)
        return {file.new_path: FileDiff(file.old_path, file.diff) for file in files}

    def may_push(self, comment: Comment) -> bool | None:
        try:
            member = self._http.get(f"{self._project}/members/all/{comment.author_id}", _Member)
        except ForgeError as error:
            if error.status not in (403, 404):
                raise
            return False if error.status == 404 else None
        return member.access_level >= _DEVELOPER and member.state == "active"

    def add_comment(self, body: str) -> None:
        self._http.send("POST", f"{self._request}/notes", {"body": body})

    def edit(self, comment: Comment, body: str) -> None:
        within = f"/discussions/{comment.thread}" if comment.thread else ""
        self._http.send("PUT", f"{self._request}{within}/notes/{comment.id}", {"body": body})

    def add_review(self, commit: str, body: str, threads: Sequence[NewThread]) -> None:
        """Such a review has no text of its own."""
        refs = self._http.get(self._request, _MergeRequest).diff_refs
        if not refs or refs.head_sha != commit:
            raise ForgeError(f"{self._http.host} has no diff for the commit that was reviewed.")
        drafts = f"{self._request}/draft_notes"
        others = self._discard_leftovers(drafts)
        made = []
        for thread in threads:
            draft = {"note": thread.body, "position": _position(thread.place, refs)}
            try:
                made.append(self._http.decode(self._http.send("POST", drafts, draft), _Draft))
            except ForgeError as error:
                # A thread that GitLab will not place stops no other. Its finding goes into the summary.
                if error.status != 400:
                    raise
        if others:
            # Publishing all would also publish what the token's owner is still writing.
            for one in made:
                self._http.send("PUT", f"{drafts}/{one.id}/publish")
        elif made:
            self._http.send("POST", f"{drafts}/bulk_publish")

    def reply(self, first: Comment, body: str) -> None:
        self._http.send("POST", f"{self._request}/discussions/{first.thread}/notes", {"body": body})

    def set_closed(self, first: Comment, closed: bool) -> None:
        try:
            self._http.send("PUT", f"{self._request}/discussions/{first.thread}", {"resolved": closed})
        except ForgeError as error:
            # A Reporter may comment, but not resolve.
            if error.status != 403:
                raise

    def _discard_leftovers(self, drafts: str) -> bool:
        """Delete the drafts of a run that was cut short. Returns whether the account has others."""
        found = self._http.get_all(drafts, _Draft)
        leftovers = [draft for draft in found if is_ours(draft.note)]
        for draft in leftovers:
            self._http.send("DELETE", f"{drafts}/{draft.id}")
        return len(found) > len(leftovers)

    def _comment(self, note: _Note, thread: str | None) -> Comment:
        closer = note.resolved_by.username if note.resolved_by else ""
        return Comment(
            id=note.id,
            author=note.author.username,
            author_id=note.author.id,
            body=note.body,
            url=f"{self._url}#note_{note.id}",
            thread=thread,
            closed_by=closer if note.resolved else None,
        )


def _position(place: Place, refs: _DiffRefs) -> dict[str, object]:
    position: dict[str, object] = {
        "position_type": "text",
        "base_sha": refs.base_sha,
        "start_sha": refs.start_sha,
        "head_sha": refs.head_sha,
        "old_path": place.old_path,
        "new_path": place.path,
    }
    # A line that did not change needs both of its numbers.
    if place.last.kind != "added":
        position["old_line"] = place.last.old
    if place.last.kind != "removed":
        position["new_line"] = place.last.new
    if place.first != place.last:
        position["line_range"] = {"start": _bound(place.path, place.first), "end": _bound(place.path, place.last)}
    return position


def _bound(path: str, line: DiffLine) -> dict[str, str]:
    file = sha1(path.encode(errors="replace"), usedforsecurity=False).hexdigest()
    return {"line_code": f"{file}_{line.old}_{line.new}", "type": "new" if line.kind == "added" else "old"}
