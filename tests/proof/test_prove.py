"""`review --prove` and `deepreview proof`, through the installed command."""

import json
import subprocess
import sys

import pytest

from support.model_stub import ModelStub, Use, answer
from support.programs import add_programs, connect
from support.sandbox import claim, rule_yaml

BROKEN = ". ./name.sh\ngreet $1\n"
FIXED = BROKEN.replace("greet $1", 'greet "$1"')
NAME = 'greet() { echo "hello $1"; }\n'
CLAIM = claim("critical", path="greet.sh", line=2, quote="greet $1", title="A name is cut at its first space")
SHOWS_IT = '[ "$(sh greet.sh "a b")" = "hello a b" ] || { echo WAS_CUT; exit 1; }\n'
FIX = [{"path": "greet.sh", "old": "greet $1", "new": 'greet "$1"'}]


def script(content=SHOWS_IT, **fields):
    return {"path": "p.sh", "content": content, "command": ["sh", "p.sh"], "symptom": "WAS_CUT", "fix": FIX, **fields}


def when_asked(text, then):
    return f"grep -q '{text}' \"$PROMPT\" && {{ {then}; exit; }}"


def config(text):
    return {".deep-review/config.yaml": text}


@pytest.fixture
def project(boxed):
    boxed.land({"name.sh": NAME})
    boxed.write({"greet.sh": BROKEN})
    return boxed


@pytest.fixture
def proven(project):
    """A reviewer that has proven one finding and will say nothing more, and that finding."""
    reviewer = project.reviewer(CLAIM, resolved=[], proof=script())
    [finding] = project.review(reviewer, "--prove")["findings"]
    assert finding["proof"]["status"] == "proven"
    return reviewer.answers(resolved=[], proof=None), finding


def test_a_proof_is_saved_shown_and_paid_for_once(project, proven):
    reviewer, finding = proven
    assert project.read(finding["proof"]["script_path"]) == SHOWS_IT
    assert '+greet "$1"' in project.read(finding["proof"]["fix_path"])
    again = project.review(reviewer, "--prove")
    assert (again["usage"]["calls"], again["findings"][0]["proof"]) == (0, finding["proof"])
    shown = project.run("proof", finding["id"][:5]).stdout
    assert all(text in shown for text in (SHOWS_IT, '+greet "$1"', "On the change, the script fails", "WAS_CUT\n"))
    assert project.git("status", "--short") == "?? greet.sh"
    assert project.review(reviewer)["findings"][0]["proof"] is None


def test_the_patch_applies_after_other_edits_and_closes_the_finding(project, proven):
    reviewer, finding = proven
    project.write({"greet.sh": "# Greets.\n" + BROKEN})
    patch = project.run("proof", finding["id"], "--patch").stdout
    subprocess.run(["git", "apply"], input=patch, text=True, cwd=project.root, check=True)
    assert "On the change, the script passes" in project.run("proof", finding["id"]).stdout
    result = project.review(reviewer, "--prove")
    assert (result["verdict"], result["usage"]["calls"]) == ("APPROVE", 1)
    assert "now passes" in result["resolved"][0]["why"] and finding["id"] not in reviewer.prompts[-1]


def test_it_is_back_when_its_script_fails_again(project, proven):
    reviewer, finding = proven
    project.write({"greet.sh": FIXED})
    assert project.review(reviewer, "--prove")["verdict"] == "APPROVE"
    project.write({"name.sh": "greet() { set -- $1; echo hello $1; }\n"})
    for _ in range(2):
        [back] = project.review(reviewer, "--prove", "--block-on", "proven")["findings"]
        assert (back["id"], back["blocking"]) == (finding["id"], True)


def test_a_reviewer_sees_that_it_still_fails_and_has_the_last_word(project, proven):
    reviewer, finding = proven
    project.write({"greet.sh": "# One word only.\n" + BROKEN})
    reviewer.answers(resolved=[{"id": finding["id"], "why": "It is documented now."}])
    results = [project.review(reviewer, "--prove") for _ in range(2)]
    assert [(result["verdict"], result["usage"]["calls"]) for result in results] == [("APPROVE", 1), ("APPROVE", 0)]
    assert "it still fails" in reviewer.prompts[-1] and "WAS_CUT" in reviewer.prompts[-1]


def test_the_second_try_sees_the_output_and_there_is_no_third(project):
    better = when_asked("NO_SUCH_THING", f"cat '{project.scratch}/better'")
    (project.scratch / "better").write_text(json.dumps({"proof": script()}))
    learns = project.reviewer(CLAIM, script=better, proof=script("printf NO_SUCH_%s THING; exit 2"))
    result = project.review(learns, "--prove")
    assert (result["findings"][0]["proof"]["status"], result["usage"]["calls"]) == ("proven", 3)

    never = project.reviewer(CLAIM, resolved=[], proof=script("true"))
    first = project.review(never, "--prove", "--no-cache")
    assert (first["verdict"], first["findings"][0]["proof"]["status"]) == ("REQUEST_CHANGES", "not_reproduced")
    project.write({"other.txt": "An edit elsewhere.\n"})
    assert (first["usage"]["calls"], project.review(never, "--prove")["usage"]["calls"]) == (3, 1)


def test_one_defect_is_proven_once_and_only_bugs_are(project):
    project.land({".deepreview": rule_yaml(include="greet.sh"), "greet.sh": FIXED})
    project.write({"greet.sh": BROKEN})
    style = claim(path="greet.sh", quote=". ./name.sh", title="Unclear include", detail="", criterion="readability")
    reviewer = project.reviewer(CLAIM, style, proof=script())
    findings = project.review(reviewer, "--prove")["findings"]
    assert [finding["proof"] and finding["proof"]["on_base"] for finding in findings] == ["passes"] * 2 + [None] * 2
    assert sum("# Prove a finding" in prompt for prompt in reviewer.prompts) == 1


def test_a_proven_finding_is_not_verified(project):
    finder, other = project.reviewer(CLAIM, proof=script()), project.reviewer()
    assert project.review(finder, other, "--prove", "--verify")["usage"]["calls"] == 3


@pytest.mark.parametrize("block_on, verdict", [("agreed", "REQUEST_CHANGES"), ("proven", "INCOMPLETE")])
@pytest.mark.parametrize("limit", [1, 9])
def test_a_finding_that_had_no_chance_of_a_proof_does_not_slip_through(project, block_on, verdict, limit):
    reviewer = project.reviewer(CLAIM, script=when_asked("# Prove", "exit 1"))
    assert project.review(reviewer, "--prove", "--block-on", block_on, "--max-calls", limit)["verdict"] == verdict


def test_the_next_reviewer_stands_in_once(project):
    finder = project.reviewer(CLAIM, script=when_asked("# Prove", "exit 1"))
    other = project.reviewer(proof=script())
    results = [project.review(finder, other, "--prove") for _ in range(2)]
    assert [(r["findings"][0]["proof"]["status"], r["usage"]["calls"]) for r in results] == [
        ("proven", 4),
        ("proven", 0),
    ]


def test_the_host_is_asked_for_each_try(project):
    answers = iter([{"findings": [CLAIM]}, {"proof": script("true")}, {"proof": script()}])
    arguments = ("--reviewer", "host", "--prove", "--block-on", "proven")
    while (result := project.review(*arguments))["verdict"] == "INCOMPLETE":
        [task] = [task for task in result["tasks"] if task["prompt_file"]]
        assert "greet $1" in project.read(task["prompt_file"])
        assert project.run("submit", task["id"], stdin=json.dumps(next(answers))).returncode == 0
    assert (result["verdict"], next(answers, None)) == ("REQUEST_CHANGES", None)


@pytest.mark.parametrize("arguments", [("--prove", "--untrusted"), ("--block-on", "proven")])
def test_a_call_that_cannot_prove_is_refused_before_any_call(project, arguments):
    reviewer = project.reviewer(CLAIM)
    assert (project.run("review", "--reviewer", reviewer.spec, *arguments).returncode, reviewer.prompts) == (2, [])


@pytest.mark.parametrize("text", ["{prove: true, block_on: proven}", "{block_on: proven}"])
def test_with_no_proofs_a_config_blocks_as_agreed_does(repo, text):
    repo.land(config(text))
    repo.write({"greet.sh": BROKEN})
    result = repo.review(repo.reviewer(CLAIM, proof=script()))
    assert (result["verdict"], result["usage"]["calls"]) == ("REQUEST_CHANGES", 1)
    assert {problem["level"] for problem in result["problems"]} == {"warning"}


def test_an_unknown_id_or_an_untested_fix_is_a_wrong_call(project):
    [finding] = project.review(project.reviewer(CLAIM, proof=script("true")), "--prove")["findings"]
    for arguments in (("0123456789",), ("../x",), (finding["id"], "--patch")):
        done = project.run("proof", *arguments)
        assert (done.returncode, done.stdout) == (2, "")


def python_with_an_editable_install(repo):
    repo.land({".gitignore": ".venv\n", "pyproject.toml": "", "src/shop/__init__.py": "PRICE = 1\n"})
    repo.write({"src/shop/__init__.py": "PRICE = -1\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.root / ".venv"], check=True)
    [site] = repo.root.glob(".venv/lib/*/site-packages")
    repo.write({site / "shop.pth": f"{repo.root}/src\n", site / "sign.py": "", site / "sign-1.2.dist-info/RECORD": ""})
    content = "import shop, sign\nif shop.PRICE < 0:\n    raise SystemExit('NEGA' + 'TIVE')\n"
    return "src/shop/__init__.py", {"path": "p.py", "content": content, "command": ["python", "p.py"]}, "sign-1.2"


def node_with_its_modules(repo):
    add_programs(repo, "node")
    manifest = '{"dependencies": {"sign": "1.2"}}'
    repo.land({".gitignore": "node_modules/\n", "package.json": manifest, "shop.js": "exports.PRICE = 1\n"})
    repo.write({"shop.js": "exports.PRICE = -1\n", "node_modules/sign/index.js": "module.exports = Math.sign\n"})
    content = "if (require('sign')(require('./shop').PRICE) < 0) { console.log('NEGATIVE'); process.exit(1) }\n"
    return "shop.js", {"path": "p.js", "content": content, "command": ["node", "p.js"]}, "sign@1.2"


@pytest.mark.parametrize("make", [python_with_an_editable_install, node_with_its_modules])
@pytest.mark.parametrize("program", ["claude", "codex"])
def test_through_the_real_programs(boxed, program, make):
    path, written, dependency = make(boxed)
    proof = {**written, "symptom": "NEGATIVE", "fix": [{"path": path, "old": "-1", "new": "2"}]}

    def model(call):
        if "# Prove a finding" not in call.prompt:
            return answer(call, claim("critical", path=path, line=1, quote="PRICE = -1"))
        content = {"proof": proof, "reason": None}
        return Use("StructuredOutput", content) if "StructuredOutput" in call.tools else json.dumps(content)

    with ModelStub(model) as stub:
        [finding] = connect(boxed, stub, program).review("--reviewer", program, "--prove")["findings"]
    assert [finding["proof"][key] for key in ("status", "control", "on_base")] == ["proven", "fix", "passes"]
    assert len(stub.calls) == 2 and dependency in stub.calls[1].prompt
