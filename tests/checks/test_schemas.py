import json
import subprocess

import pytest

from deepreview.checks import schemas as schema_checks
from deepreview.checks.schemas import check_files, schema_check_names
from deepreview.policy.schemas import load_schemas
from deepreview.system.git import find_repository
from deepreview.system.tree import Tree
from support.sandbox import DEEPREVIEW
from support.schemas import named, tree_of
from support.workflows import wait_for

PORT = {"type": "object", "required": ["port"], "properties": {"port": {"type": "integer"}}}


def with_json_schema(schema=PORT):
    return {
        named("config"): "matchers: 'conf/*'\njson_schema_path: s.json\n",
        ".deepwork/schemas/config/s.json": json.dumps(schema),
    }


def with_command(command):
    return {named("config"): json.dumps({"matchers": ["conf/*", "-*"], "verification_bash_command": [command]})}


def check(folder, files, untrusted=False):
    folder.write(files)
    tree = tree_of(folder.root)
    return check_files(tree, tree.paths, load_schemas(tree, None).schemas, untrusted)


def test_only_schemas_with_something_exact_are_checks(folder):
    folder.write({**with_command("true"), named("prose"): "requirements: {a: b}"})
    assert schema_check_names(load_schemas(tree_of(folder.root), None)) == ["schema:config"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yml", "port: 1\n"),
        ("a.yml", "\ufeff---\r\nport: 1\r\n---\r\nport: 2\r\n"),
        ("a.yml", "base: &b {port: 1}\n<<: *b\nwhen: 2026-01-01\n1: one\n"),
        ("a.json", '\ufeff{\r\n\t"port": 1e3\r\n}'),
        ("arc", '{"port": 1e3}'),
    ],
)
def test_a_file_that_satisfies_its_json_schema(folder, name, content):
    outcome = check(folder, {**with_json_schema(), f"conf/{name}": content})
    assert (outcome.findings, outcome.problems) == ((), ())


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("a.yml", "host: x\nport: eighty\n", 2, 'At port: "eighty" is not of type "integer"'),
        ("a.yml", "port: 1\n---\n# Two\nport: x\n", 4, "At port"),
        ("a.yml", "port: 1\n---\nport: 1\nport: 2\n---", 4, "repeated"),
        ("a.yml", "", 1, "At the top level"),
        pytest.param("a.yml", "port: 1\n---\n" * 100_000, 1, "over 1 MB", id="large"),
        ("a.yml", "port: 1\nport: 2\n", 2, "repeated"),
        ("a.yml", "port: [\n", 1, "Not valid YAML"),
        ("a.yml", b"\0\xff", 1, "not UTF-8"),
        ("a.json", '{\n"host": "x",\n"port": 1,}', 3, "Not valid JSON"),
        ("a.json", '{"port": NaN}', 1, "NaN"),
        pytest.param("a.json", "[" * 100_000, 1, "too deep", id="deep"),
    ],
)
def test_a_file_that_does_not(folder, name, content, line, cause):
    [finding] = check(folder, {**with_json_schema(), f"conf/{name}": content}).findings
    assert (finding.rule, finding.severity, finding.line) == ("schema:config", "critical", line)
    assert cause in finding.detail


def test_a_ref_to_a_file_of_the_project_is_followed(folder):
    files = {**with_json_schema({"$ref": "../../../shared/the%20port.yml"}), "shared/the port.yml": "required: [port]"}
    [finding] = check(folder, {**files, "conf/a.yml": "host: x"}).findings
    assert '"port" is a required property' in finding.detail


@pytest.mark.parametrize("schema", [{"type": "objekt"}, {"$ref": "gone.json"}, {"$ref": "../../../../port.json"}])
def test_an_unusable_json_schema_is_one_error_and_no_pass(folder, schema):
    files = {"../port.json": "{}", "port.json": "{}", "conf/a.yml": "port: 1", "conf/b.yml": "port: 1"}
    [problem] = check(folder, {**with_json_schema(schema), **files}).problems
    assert (problem.level, problem.path, problem.line) == ("error", named("config"), 2)


def test_a_ref_by_address_is_not_followed(folder):
    folder.write({"../port.json": "{}"})
    schema = {"$ref": (folder.scratch / "port.json").as_uri()}
    [problem] = check(folder, {**with_json_schema(schema), "conf/a.yml": "port: 1"}).problems
    assert "nothing is fetched" in problem.message


def test_a_command_runs_from_the_root_and_its_output_is_detail(folder):
    command = 'test -d conf && grep -q port "$1" || { echo "no port in $1"; exit 3; }'
    files = {"conf/$(touch x) a": "port", "-n": "port", "conf/b": "host"}
    [finding] = check(folder, {**with_command(command), **files}).findings
    assert (finding.path, finding.detail) == ("conf/b", "It exited with status 3.\nno port in conf/b")
    assert not (folder.root / "x").exists()


def test_a_command_that_hangs_fails(folder, monkeypatch):
    monkeypatch.setattr(schema_checks, "COMMAND_SECONDS", 0.2)
    [finding] = check(folder, {**with_command("sleep 60"), "conf/a": ""}).findings
    assert "ended after" in finding.detail


def test_a_command_sees_the_stored_content_and_not_the_disks(repo):
    repo.commit({**with_command('cat "$1"; basename "$1"; false'), "conf/a.yml": "stored\n"})
    repo.write({"conf/a.yml": "on disk\n"})
    tree = Tree.at_commit(find_repository(repo.root), "HEAD")
    [finding] = check_files(tree, ["conf/a.yml"], load_schemas(tree, None).schemas).findings
    assert finding.detail.endswith("stored\na.yml")


def test_no_command_runs_on_an_untrusted_change(folder):
    outcome = check(folder, {**with_command("touch ran"), "conf/a": ""}, untrusted=True)
    assert [skipped.path for skipped in outcome.skipped] == ["conf/a"]
    assert not (folder.root / "ran").exists()


@pytest.mark.parametrize("schema", [with_json_schema(), with_command('cat "$1"; false')])
def test_a_secret_is_checked_but_not_quoted_and_a_symlink_is_not_followed(folder, schema):
    folder.write({"conf/.env": "TOKEN=hunter2", "../outside": "hunter2"})
    (folder.root / "conf/link").symlink_to("../../outside")
    outcome = check(folder, schema)
    assert ([f.path for f in outcome.findings], [s.path for s in outcome.skipped]) == (["conf/.env"], ["conf/link"])
    assert "hunter2" not in repr(outcome)


def test_check_judges_what_is_staged_and_all_judges_the_project(repo):
    repo.land(with_command('grep -q port "$1"') | {"conf/old.yml": "host: x"})
    repo.write({"conf/new.yml": "host: x"})
    repo.git("add", "conf")
    repo.write({"conf/new.yml": "port: 1"})
    for arguments, failing in [([], []), (["--scope", "staged"], ["conf/new.yml"]), (["--all"], ["conf/old.yml"])]:
        assert [finding["path"] for finding in repo.json("check", *arguments)["findings"]] == failing


def test_an_interrupt_ends_the_running_command_and_starts_no_other(repo):
    commands = ["touch started; sleep 25", "touch next"]
    repo.write({".deepschema.README.md.yml": json.dumps({"verification_bash_command": commands})})
    with subprocess.Popen([DEEPREVIEW, "check", "README.md"], cwd=repo.root, env=repo.env) as run:
        wait_for(repo.root / "started")
        run.terminate()
        assert run.wait(timeout=20) == 143
    assert not (repo.root / "next").exists()
