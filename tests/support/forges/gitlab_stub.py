"""GitLab as its documentation describes it."""

import re
from hashlib import sha1

from support.forges.stub import ACCOUNT_IDS, ForgeStub, RefusedError

_ACCESS_LEVELS = {"author": 50, "maintainer": 30, "bot": 30, "reader": 20}


class GitLabStub(ForgeStub):
    variable = "GITLAB_TOKEN"
    body_limit = 1_000_000

    def __init__(self, project):
        super().__init__(project)
        self.drafts = {}

    @property
    def url(self):
        return f"{self.host}/team/project/-/merge_requests/7"

    def check(self, request):
        if self.read_only and request.method != "GET":
            raise RefusedError(403, "insufficient_scope")

    def routes(self):
        project = "/api/v4/projects/team%2Fproject"
        merge = f"{project}/merge_requests/7"
        return [
            ("GET", "/api/v4/user", lambda _: self._user("bot")),
            ("GET", rf"{project}/members/all/(\d+)", self._member),
            ("GET", merge, lambda _: {"sha": self.head, "target_branch": "main", "diff_refs": self._refs()}),
            ("GET", f"{merge}/diffs", self._diffs),
            ("GET", f"{merge}/discussions", self._discussions),
            ("POST", f"{merge}/notes", lambda request: self._json(self.comment("bot", self._text(request, "body")))),
            ("PUT", rf"{merge}(?:/discussions/d\d+)?/notes/(\d+)", self._edit),
            ("POST", rf"{merge}/discussions/d(\d+)/notes", self._reply),
            ("PUT", rf"{merge}/discussions/d(\d+)", self._resolve),
            ("GET", f"{merge}/draft_notes", lambda _: [{"id": n, "note": d[0]} for n, d in self.drafts.items()]),
            ("POST", f"{merge}/draft_notes", self._draft),
            ("DELETE", rf"{merge}/draft_notes/(\d+)", self._discard),
            ("PUT", rf"{merge}/draft_notes/(\d+)/publish", lambda _, number: self._publish([int(number)])),
            ("POST", f"{merge}/draft_notes/bulk_publish", lambda _: self._publish(list(self.drafts))),
        ]

    def _refs(self):
        return {"base_sha": self.merge_base, "start_sha": self.base, "head_sha": self.head}

    def _user(self, who):
        return who and {"username": who, "id": ACCOUNT_IDS[who]}

    def _member(self, _, number):
        for who, level in _ACCESS_LEVELS.items():
            if ACCOUNT_IDS[who] == int(number):
                return {"access_level": level, "state": "active"}
        raise RefusedError(404, "404 Not found")

    def _text(self, request, key):
        text = request.body[key]
        if len(text) > self.body_limit:
            raise RefusedError(400, "Note is too long (maximum is 1000000 characters)")
        self.violations += [f"A quick action: {line}" for line in re.findall(r"(?m)^/\w+.*", text)]
        return text

    def _json(self, note):
        closed_by = self.note(note.first).closed_by if note.first else note.closed_by
        row = {"id": note.id, "author": self._user(note.author), "body": note.body, "system": False, "type": None}
        if note.path:
            row |= {"type": "DiffNote", "resolved": bool(closed_by), "resolved_by": self._user(closed_by)}
        return row

    def _diffs(self, request):
        rows = [{"old_path": file.old_path, "new_path": file.path, "diff": file.patch} for file in self.files]
        return self.page(request, rows, 20)

    def _discussions(self, request):
        firsts = [note for note in self.notes if not note.first]
        rows = [{"id": f"d{note.id}", "notes": [*map(self._json, [note, *note.replies])]} for note in firsts]
        return self.page(request, rows, 20)

    def _edit(self, request, number):
        self.note(number).body = self._text(request, "body")
        return self._json(self.note(number))

    def _reply(self, request, number):
        return self._json(self.reply("bot", self.note(number), self._text(request, "body")))

    def _resolve(self, request, number):
        self.note(number).closed_by = "bot" if request.body["resolved"] else None
        return {"id": f"d{number}"}

    def _draft(self, request):
        position, number = request.body["position"], self.new_id()
        path, lines = position["new_path"], (position.get("old_line"), position.get("new_line"))
        known_file = any((file.old_path, file.path) == (position["old_path"], path) for file in self.files)
        if not (known_file and self._refs().items() <= position.items() and position["position_type"] == "text"):
            raise RefusedError(400, "position is incomplete")
        if not any(lines in hunk for hunk in self.hunks(path)):
            raise RefusedError(400, "line_code can't be blank")
        place = {"path": path, "line": lines[1] or lines[0], "removed": not lines[1]}
        if span := position.get("line_range"):
            file, _, start = span["start"]["line_code"].split("_")
            if file != sha1(path.encode()).hexdigest() or not span["end"]["line_code"].endswith(f"_{lines[1]}"):
                raise RefusedError(400, "line_code must be a valid line code")
            place["start_line"] = int(start)
        self.drafts[number] = self._text(request, "note"), place
        return {"id": number, "note": request.body["note"]}

    def _discard(self, _, number):
        del self.drafts[int(number)]
        return 204, None, {}

    def _publish(self, numbers):
        for number in numbers:
            body, place = self.drafts.pop(number)
            self.comment("bot", body, **place)
        self.published_reviews += 1
        return 204, None, {}
