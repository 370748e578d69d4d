"""GitHub Enterprise as its documentation describes it. The token is that of Actions, unless `may_resolve` is set."""

from support.forges import openapi
from support.forges.stub import ACCOUNT_IDS, ForgeStub, RefusedError

_FORBIDDEN = "Resource not accessible by integration"
_PERMISSIONS = {"author": "admin", "maintainer": "write", "reader": "read", "outsider": "read"}


def _login(who):
    return "github-actions[bot]" if who == "bot" else who


class GitHubStub(ForgeStub):
    variable = "GITHUB_TOKEN"
    body_limit = 65_536
    may_resolve = False

    @property
    def url(self):
        return f"{self.host}/team/project/pull/7"

    def check(self, request):
        if request.path == "/api/graphql":
            return
        path = request.path.removeprefix("/api/v3")
        self.violations += openapi.violations(request.method, path, request.query, request.body)
        if self.read_only and request.method != "GET":
            raise RefusedError(403, _FORBIDDEN)

    def routes(self):
        repository = "/api/v3/repos/team/project"
        pull, issue = f"{repository}/pulls/7", f"{repository}/issues/7"
        return [
            ("GET", pull, self._pull),
            ("GET", f"{pull}/files", self._files),
            ("GET", f"{pull}/reviews", self._reviews),
            ("GET", f"{pull}/comments", lambda request: self._comments(request, on_lines=True)),
            ("GET", f"{issue}/comments", lambda request: self._comments(request, on_lines=False)),
            ("GET", f"{repository}/collaborators/([^/]+)/permission", self._permission),
            ("POST", f"{issue}/comments", lambda request: self._json(self.comment("bot", self._body(request.body)))),
            ("POST", f"{pull}/reviews", self._review),
            ("POST", rf"{pull}/comments/(\d+)/replies", self._reply),
            ("PATCH", rf"{repository}/(issues|pulls)/comments/(\d+)", self._edit),
            ("POST", "/api/graphql", self._graphql),
        ]

    def _json(self, note):
        user = {"login": _login(note.author), "id": ACCOUNT_IDS[note.author]}
        row = {"id": note.id, "user": user, "body": note.body, "html_url": f"{self.url}#discussion_r{note.id}"}
        return row | {"in_reply_to_id": note.first} if note.first else row

    def _body(self, given):
        if len(given["body"]) > self.body_limit:
            raise RefusedError(422, "Validation Failed: Body is too long (maximum is 65536 characters)")
        return given["body"]

    def _pull(self, _):
        return {"head": {"ref": "topic", "sha": self.head}, "base": {"ref": "main", "sha": self.base}}

    def _files(self, request):
        rows = []
        for file in self.files[:3000]:
            rows.append({"filename": file.path} | ({"patch": file.patch} if file.patch else {}))
            if file.old_path != file.path:
                rows[-1]["previous_filename"] = file.old_path
        return self.page(request, rows, 30)

    def _reviews(self, request):
        user = {"login": _login("bot"), "id": ACCOUNT_IDS["bot"]}
        rows = [{"id": n, "user": user, "body": "", "state": "COMMENTED"} for n in range(self.published_reviews)]
        return self.page(request, rows, 30)

    def _comments(self, request, on_lines):
        return self.page(request, [self._json(note) for note in self.notes if bool(note.path) == on_lines], 30)

    def _permission(self, _, name):
        if name not in _PERMISSIONS:
            raise RefusedError(404, f"{name} is not a user")
        return {"permission": _PERMISSIONS[name]}

    def _review(self, request):
        review = request.body
        if review["event"] != "COMMENT" or not self._body(review) or review["commit_id"] != self.head:
            self.violations.append(f"Not a plain review of the head: {review['event']}")
        # One comment that does not fit refuses them all.
        threads = [(self._body(comment), self._place(comment)) for comment in review["comments"]]
        for body, place in threads:
            self.comment("bot", body, **place)
        self.published_reviews += 1
        return 200, {"id": self.published_reviews}, {}

    def _place(self, comment):
        removed, line, start = comment["side"] == "LEFT", comment["line"], comment.get("start_line")
        if start is not None and (start >= line or comment["start_side"] != comment["side"]):
            raise RefusedError(422, "Pull request review thread start line must precede the end line")
        for hunk in self.hunks(comment["path"]):
            if {line, start or line} <= {old if removed else new for old, new in hunk}:
                return {"path": comment["path"], "line": line, "start_line": start, "removed": removed}
        raise RefusedError(422, "Pull request review thread line must be part of the diff")

    def _reply(self, request, number):
        if self.note(number).first:
            raise RefusedError(422, "Replies to replies are not supported")
        return self._json(self.reply("bot", self.note(number), self._body(request.body)))

    def _edit(self, request, kind, number):
        note = self.note(number)
        if bool(note.path) != (kind == "pulls"):
            raise RefusedError(404, "Not Found")
        note.body = self._body(request.body)
        return self._json(note)

    def _graphql(self, request):
        query, variables = request.body["query"], request.body["variables"]
        if "viewer {" in query:
            return 200, {"data": {"viewer": {"login": _login("bot")}}}, {}
        if "reviewThreads" in query:
            threads = self._threads(int(variables["after"] or 0))
            return 200, {"data": {"repository": {"pullRequest": {"reviewThreads": threads}}}}, {}
        if not self.may_resolve:
            return 200, {"data": None, "errors": [{"type": "FORBIDDEN", "message": _FORBIDDEN}]}, {}
        self.note(variables["id"].removeprefix("PRRT_")).closed_by = None if "unresolve" in query else "bot"
        return 200, {"data": {"thread": {"clientMutationId": None}}}, {}

    def _threads(self, start):
        firsts = [note for note in self.notes if note.path and not note.first]
        nodes = [
            {
                "id": f"PRRT_{note.id}",
                "isResolved": bool(note.closed_by),
                "viewerCanResolve": self.may_resolve and not note.closed_by,
                "viewerCanUnresolve": self.may_resolve and bool(note.closed_by),
                "resolvedBy": note.closed_by and {"login": _login(note.closed_by)},
                "comments": {"nodes": [{"fullDatabaseId": str(note.id)}]},
            }
            for note in firsts[start : start + 100]
        ]
        return {"nodes": nodes, "pageInfo": {"hasNextPage": start + 100 < len(firsts), "endCursor": str(start + 100)}}
