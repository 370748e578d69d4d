"""What the stubs of GitHub and GitLab share: one pull request on loopback, its comments, and faults on demand."""

import itertools
import json
import re
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

TOKEN = "dummy-token-of-the-bot"
ACCOUNT_IDS = {"bot": 1, "author": 2, "maintainer": 3, "outsider": 4, "reader": 5}


class RefusedError(Exception):
    def __init__(self, status, message, **headers):
        self.reply = status, {"message": message}, {name.replace("_", "-"): v for name, v in headers.items()}


@dataclass
class Note:
    """A comment as the tests see it, on any forge. `first` is the id of the comment that starts its thread."""

    id: int
    author: str
    body: str
    path: str | None = None
    line: int | None = None
    start_line: int | None = None
    removed: bool = False
    first: int | None = None
    closed_by: str | None = None
    replies: list = field(default_factory=list)


class ForgeStub:
    """The pull request from a sandbox's `topic` to its `main`. A subclass gives the URL and the routes."""

    has_replies = True

    def __init__(self, project):
        self.project, self.origin = project, project.scratch / "team" / "project.git"
        project.git("init", "--quiet", "--bare", str(self.origin))
        project.git("remote", "add", "origin", str(self.origin))
        project.env[self.variable] = self.token = TOKEN
        self.notes, self.published_reviews, self.requests, self.faults, self.violations = [], 0, [], [], []
        self.read_only, self.refused_paths = False, set()
        self.new_id = itertools.count(5_000_000_000).__next__
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.stub, self.lock = self, threading.RLock()
        self.host = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()
        assert not self.violations

    # What people do.

    def open(self):
        self.project.commit()
        self.send("main", "topic")

    def send(self, *branches):
        self.project.git("push", "--quiet", "--force", "origin", *branches)
        self.base, self.head = self._git("rev-parse", "main", "topic").split()
        self.merge_base = self._git("merge-base", "main", "topic").strip()
        self.files = list(self._changed_files())

    def comment(self, who, body, **place):
        self.notes.append(Note(self.new_id(), who, body, **place))
        return self.notes[-1]

    def start_thread(self, who, path, line, body):
        return self.comment(who, body, path=path, line=line)

    def reply(self, who, thread, body):
        note = self.comment(who, body, path=thread.path, line=thread.line, first=thread.id)
        thread.replies.append(note)
        return note

    def edit(self, note, body):
        note.body = body

    def delete(self, note):
        self.notes.remove(note)

    def close(self, who, thread):
        thread.closed_by = who

    # What is there.

    def comments(self, by="bot"):
        return [note for note in self.notes if note.author == by and not note.path]

    def threads(self, by="bot"):
        return [note for note in self.notes if note.author == by and note.path and not note.first]

    def review_count(self):
        return self.published_reviews

    def note(self, number):
        for note in self.notes:
            if note.id == int(number):
                return note
        raise RefusedError(404, "Not Found")

    # The API.

    def fail(self, method, pattern, how, times=1):
        """`how` is a RefusedError, or a function that gets a function to carry the request out and gives the reply."""
        self.faults += [(method, pattern, how)] * times

    def answer(self, request):
        """The status, the JSON and the headers. None drops the connection."""
        self.requests.append(request)
        try:
            for method, pattern, how in self.faults:
                if method == request.method and re.search(pattern, request.path):
                    self.faults.remove((method, pattern, how))
                    if isinstance(how, RefusedError):
                        raise how
                    return how(lambda: self._carry_out(request))
            return self._carry_out(request)
        except RefusedError as refusal:
            return refusal.reply

    def _carry_out(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            raise RefusedError(401, "Bad credentials")
        self.check(request)
        for method, pattern, route in self.routes():
            if method == request.method and (found := re.fullmatch(pattern, request.path)):
                with self.lock:
                    reply = route(request, *found.groups())
                return reply if isinstance(reply, tuple) else (201 if method == "POST" else 200, reply, {})
        raise RefusedError(404, "Not Found")

    def page(self, request, rows, default_size):
        size, page = min(int(request.query.get("per_page", default_size)), 100), int(request.query.get("page", 1))
        more = {"Link": f'<{self.host}{request.path}?per_page={size}&page={page + 1}>; rel="next"'}
        return 200, rows[(page - 1) * size : page * size], more if page * size < len(rows) else {}

    def hunks(self, path):
        """Each hunk of a file as its (old number, new number) pairs, with None on the side that lacks the line."""
        hunks = []
        for row in next((file.patch for file in self.files if file.path == path), "").split("\n"):
            if row.startswith("@@"):
                old, new = (itertools.count(int(start)) for start in re.findall(r" [-+](\d+)", row)[:2])
                hunks.append([])
            elif row[:1] in ("+", "-", " "):
                hunks[-1].append((None if row[0] == "+" else next(old), None if row[0] == "-" else next(new)))
        return [] if path in self.refused_paths else hunks

    def _changed_files(self):
        words = iter(self._git("diff", "-z", "--name-status", "-M", "main...topic").split("\0")[:-1])
        for status in words:
            old_path = next(words)
            path = next(words) if status.startswith("R") else old_path
            _, start, hunks = self._git("diff", "-M", "main...topic", "--", old_path, path).partition("\n@@")
            yield SimpleNamespace(path=path, old_path=old_path, patch=start.lstrip() + hunks)

    def _git(self, *arguments):
        output = subprocess.check_output(["git", *arguments], cwd=self.origin, env=self.project.env)
        return output.decode(errors="replace")


class _Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        content, url = self.rfile.read(int(self.headers.get("Content-Length", 0))), urlsplit(self.path)
        request = SimpleNamespace(
            method=self.command,
            path=url.path,
            query=dict(parse_qsl(url.query)),
            headers=self.headers,
            body=json.loads(content) if content else None,
        )
        if (reply := self.server.stub.answer(request)) is None:
            return
        status, value, headers = reply
        content = b"" if status == 204 else json.dumps(value).encode()
        self.send_response(status)
        for name, text in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, str(text))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = handle_any

    def log_message(self, *_):
        pass
