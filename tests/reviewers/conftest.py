import os
from unittest import mock

import pytest

from deepreview.reviewers import dialogue
from deepreview.reviewers.answer import parse_answer
from deepreview.reviewers.protocol import Request, ReviewerError
from deepreview.reviewers.registry import PROGRAMS, make_reviewer
from deepreview.reviewers.schema import ANSWER_SCHEMA
from deepreview.system.git import find_repository
from deepreview.system.tree import Tree
from support.apis import SPECS, Api
from support.model_stub import ModelStub
from support.programs import add_programs, connect
from support.sandbox import AVERAGE

PRIVATE_KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nHIDDEN_KEY\n-----END OPENSSH PRIVATE KEY-----\n"


@pytest.fixture
def stub():
    with ModelStub() as server:
        facts = {"general.architecture": "llama", "llama.context_length": 131072}
        server.pages["/api/show"] = {"model_info": facts, "capabilities": ["completion", "tools"]}
        yield server
    assert server.strays == []


@pytest.fixture
def project(repo, stub):
    """A change to stats.py, with every back end pointed at the stub."""
    repo.write({"stats.py": AVERAGE})
    return connect(repo, stub)


@pytest.fixture
def secrets(project):
    """Paths whose content, which holds HIDDEN, no reviewer may read."""
    files = {
        ".env": "A=HIDDEN_ENV\n",
        "app/[id] (new)/.env.local": "A=HIDDEN_NESTED\n",
        "app/[id] (new)/build/out.txt": "HIDDEN_NESTED_BUILD\n",
        "秘密.key": "HIDDEN_WIDE\n",
        "deploy_key": PRIVATE_KEY,
        "app/.npmrc": "//example.invalid/:_authToken=HIDDEN_TOKEN\n",
        "prod.yaml": "password: HIDDEN_ENCRYPTED\n",
        "ignored.json": "HIDDEN_IGNORED\n",
        "build/out.txt": "HIDDEN_BUILD\n",
    }
    project.git("config", "filter.git-crypt.clean", "sed s/HIDDEN/scrambled/")
    project.write({".gitattributes": "prod.yaml filter=git-crypt\n"})
    project.write({".gitignore": ".env\nignored.json\nbuild/\n", "app/[id] (new)/page.py": "VISIBLE = 1\n", **files})
    project.commit(message="HIDDEN_MESSAGE")
    (project.scratch / "outside.txt").write_text("HIDDEN_OUTSIDE\n")
    (project.root / "link-out").symlink_to(project.scratch / "outside.txt")
    (project.root / "link-in").symlink_to(".env")
    return [*files, ".git/COMMIT_EDITMSG", "../outside.txt", "link-out", "link-in"]


class Asker:
    """Calls a back end directly, in the sandbox's environment."""

    def __init__(self, sandbox, stub):
        self.sandbox, self.stub = sandbox, stub
        self.traced = []

    @property
    def tree(self):
        paths = self.sandbox.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")[:-1]
        with self.environment():
            repository = find_repository(self.sandbox.root)
        return Tree(self.sandbox.root, dict.fromkeys(paths, ""), repository, prefer_disk=True, open_unlisted=True)

    def environment(self):
        return mock.patch.dict(os.environ, self.sandbox.env, clear=True)

    def __call__(self, spec, **fields):
        name = spec.partition(":")[0]
        if name == "pi" and "PI_CODING_AGENT_DIR" in self.sandbox.env:
            connect(self.sandbox, self.stub, name)
        elif name in PROGRAMS:
            add_programs(self.sandbox, name)
        fields = {"prompt": "Review stats.py.", "system": "You review code.", "timeout": 60, **fields}
        request = Request(
            schema=ANSWER_SCHEMA,
            parse=parse_answer,
            tree=self.tree,
            trace=lambda *entry: self.traced.append(entry),
            **fields,
        )
        with self.environment():
            return make_reviewer(spec).ask(request)

    def failure(self, spec, **fields):
        with pytest.raises(ReviewerError) as raised:
            self(spec, **fields)
        return raised.value


@pytest.fixture
def ask(project, stub):
    return Asker(project, stub)


@pytest.fixture(params=SPECS)
def api(request, ask, stub):
    return Api(request.param, ask, stub)


@pytest.fixture
def no_pauses(monkeypatch):
    monkeypatch.setattr(dialogue, "RETRY_PAUSES", (0, 0))
