"""A pull request on the real Gitea, with the same methods as the stubs."""

import itertools
import re
from uuid import uuid4

import httpx2

from support.forges.gitea_server import PASSWORD, eventually
from support.forges.stub import Note


class GiteaPull:
    """`author` owns the repository, `bot` and `maintainer` may push, and `reader` may only read."""

    variable = "GITEA_TOKEN"
    body_limit = 1_000_000
    has_replies = False

    def __init__(self, server, project, organisation=None, name=None):
        self.server, self.project, self.call = server, project, server.call
        where = f"/orgs/{organisation}/repos" if organisation else "/user/repos"
        self.name = self.call("author", "POST", where, name=name or uuid4().hex, default_branch="main")["full_name"]
        self.api, self.url = f"/repos/{self.name}", f"{server.url}/{self.name}/pulls/1"
        for who, permission in {"bot": "write", "maintainer": "write", "reader": "read"}.items():
            server.token(who)
            self.call("author", "PUT", f"{self.api}/collaborators/{who}", permission=permission)
        project.git("remote", "add", "origin", f"{server.url}/{self.name}.git")
        project.env[self.variable] = self.token = server.token("bot")
        self.is_open = False

    def open(self, title="A change"):
        self.project.commit(message=title)
        self.send("main", "topic")
        eventually(lambda: len(self.call("author", "GET", f"{self.api}/branches") or ()) == 2)
        self.call("author", "POST", f"{self.api}/pulls", base="main", head="topic", title=title)
        self.is_open = True

    def send(self, *branches):
        login = f"http.extraHeader=Authorization: token {self.server.token('author')}"
        self.project.git("-c", login, "push", "--quiet", "--force", "origin", *branches)
        self.head = self.project.git("rev-parse", "topic")
        if self.is_open:
            eventually(lambda: self.head in self.project.git("ls-remote", "origin", "refs/pull/1/head"))

    def comment(self, who, body):
        return self._note(self.call(who, "POST", f"{self.api}/issues/1/comments", body=body))

    def start_thread(self, who, path, line, body, event="COMMENT"):
        comments = [{"path": path, "new_position": line, "body": body}]
        text = "" if event == "COMMENT" else "A draft."
        self.call(who, "POST", f"{self.api}/pulls/1/reviews", event=event, body=text, comments=comments)

    def reply(self, who, thread, body):
        self.start_thread(who, thread.path, thread.line, body)

    def edit(self, note, body):
        self.call(note.author, "PATCH", f"{self.api}/issues/comments/{note.id}", body=body)

    def delete(self, note):
        if note.path:
            self._in_browser("author", f"comments/{note.id}/delete")
        else:
            self.call("author", "DELETE", f"{self.api}/issues/comments/{note.id}")

    def close(self, who, thread):
        form = {"origin": "timeline", "action": "Resolve", "comment_id": thread.id}
        self._in_browser(who, "issues/resolve_conversation", **form)

    def comments(self, by="bot"):
        rows = self.call("author", "GET", f"{self.api}/issues/1/comments")
        return [self._note(row) for row in rows if row["user"]["login"] == by]

    def threads(self, by="bot"):
        rows = []
        for review in self._reviews(by):
            rows += self.call(by, "GET", f"{self.api}/pulls/1/reviews/{review['id']}/comments")
        return sorted(map(self._note, rows), key=lambda note: note.id)

    def review_count(self):
        return len(self._reviews("bot"))

    def _reviews(self, by):
        reviews = []
        for page in itertools.count(1):
            if not (rows := self.call(by, "GET", f"{self.api}/pulls/1/reviews?limit=50&page={page}")):
                break
            reviews += [row for row in rows if row["user"]["login"] == by and row["state"] == "COMMENT"]
        return reviews

    def _note(self, row):
        note = Note(row["id"], row["user"]["login"], row["body"], row.get("path"))
        if note.path:
            note.line, note.removed = row["position"] or row["original_position"], not row["position"]
            note.closed_by = row["resolver"] and row["resolver"]["login"]
        return note

    def _in_browser(self, who, path, **form):
        """For what only Gitea's own pages can do."""
        with httpx2.Client(base_url=self.server.url, trust_env=False, follow_redirects=True) as browser:
            page = browser.post("/user/login", data={"user_name": who, "password": PASSWORD}).text
            form["_csrf"] = re.search(r"csrfToken: '(.*?)'", page)[1]
            browser.post(f"/{self.name}/{path}", data=form).raise_for_status()
