"""The docs' commands run, their YAML loads, and their links lead somewhere."""

import re
import shlex
import subprocess

import pytest
import yaml

from support.model_stub import ModelStub
from support.programs import add_programs, connect
from support.sandbox import AVERAGE, CHECKOUT, DEEPREVIEW, claim

PAGES = [CHECKOUT / "README.md", CHECKOUT / "CONTRIBUTING.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
EXAMPLE_ID = "3fa91c07be"
# These need what a test has not: a forge's token, or a history of fixes. They must still get as far as saying so.
REFUSALS = ("--post", "fix")
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text())


def commands(page):
    for block in blocks(page, "sh"):
        for command in re.sub(r"\|\n\s*", "| ", block).splitlines():
            if re.search(r"(^|\| )deepreview ", command):
                yield command.partition("| reviewdog")[0]


def write_examples(project, page):
    """Each YAML block whose first line names its file."""
    for block in blocks(page, "yaml"):
        if named := re.match(r"# (\.\S+)\n", block):
            project.write({named[1]: block})


@pytest.fixture
def shop(repo):
    """A branch with one proven finding, in a project that has the files which the examples name."""
    add_programs(repo, "bwrap")
    repo.add_program(DEEPREVIEW)
    repo.env |= {"CACHE": str(repo.scratch / "cache"), "TMPDIR": str(repo.scratch)}
    named = ["shop/api/orders.py", "docs/runbooks/disk.md", ".deepwork/schemas/service/service.schema.json"]
    repo.land(dict.fromkeys(named, "{}\n"))
    repo.git("update-ref", "refs/remotes/origin/main", "main")
    repo.commit({"stats.py": AVERAGE})
    fix = [{"path": "stats.py", "old": "len(scores)", "new": "max(len(scores), 1)"}]
    content = "grep -q max stats.py || { echo BY_ZERO; exit 1; }"
    proof = {"path": "p.sh", "content": content, "command": ["sh", "p.sh"], "symptom": "BY_ZERO", "fix": fix}
    repo.env["DEEPREVIEW_REVIEWERS"] = repo.reviewer(claim("critical"), proof=proof).spec
    with ModelStub() as stub:
        yield connect(repo, stub)


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands(page))], ids=lambda page: page.name)
def test_its_commands_run(shop, page):
    write_examples(shop, page)
    finding_id = shop.review("--prove")["findings"][0]["id"] if EXAMPLE_ID in "".join(commands(page)) else ""
    for command in commands(page):
        # An example's own address is no server of this test's.
        typed = re.sub(r"^\w+_BASE_URL=\S+ ", "", command).replace(EXAMPLE_ID, finding_id)
        shell = ["bash", "-o", "pipefail", "-c", typed]
        done = subprocess.run(shell, cwd=shop.root, env=shop.env, input="", capture_output=True, text=True)
        is_refused = done.returncode == 2 and any(word in done.stderr for word in REFUSALS)
        assert done.returncode in (0, 1, 3) or is_refused, f"{shlex.quote(typed)}: {done.stdout}{done.stderr}"
        assert not re.search("Usage:|Traceback|internal error", done.stderr), typed


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "yaml")], ids=lambda page: page.name)
def test_its_yaml_loads(shop, page):
    assert all(yaml.safe_load(block) for block in blocks(page, "yaml"))
    write_examples(shop, page)
    problems = shop.review("--dry-run")["problems"]
    assert problems == [] and shop.tool("get_workflows")["errors"] == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_its_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
