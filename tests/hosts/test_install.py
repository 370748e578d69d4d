"""Installing each package, and how it finds the engine."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import deepreview
from support.hosts import ClaudeCode, Pi, in_turn
from support.model_stub import Use
from support.programs import add_programs
from support.sandbox import CHECKOUT, rule_yaml

# What uv needs to reach the package index as the developer's own uv does.
UV_SETTINGS = ("UV_INDEX", "UV_DEFAULT_INDEX", "UV_NATIVE_TLS", "SSL_CERT_", "HTTPS_PROXY", "https_proxy")


def add_uv(project):
    if not shutil.which("uv"):
        pytest.skip("uv is not on PATH. See https://docs.astral.sh/uv/ to get it.")

    def uv(*arguments):
        return subprocess.run(["uv", *arguments], cwd=CHECKOUT, capture_output=True, text=True).stdout.strip()

    # The program itself: what is on PATH may be a version manager's shim, which needs the real HOME.
    project.add_program(uv("run", "--no-project", "sh", "-c", 'echo "$UV"'), "uv")
    project.add_program(Path(sys.executable).resolve(), "python3")
    for name in ("HTTPS_PROXY", "https_proxy"):
        del project.env[name]
    project.env |= {name: value for name, value in os.environ.items() if name.startswith(UV_SETTINGS)}
    project.env["UV_CACHE_DIR"] = uv("cache", "dir")


def test_the_packages_carry_the_engines_version():
    for manifest in ("package.json", ".claude-plugin/plugin.json"):
        assert json.loads((CHECKOUT / manifest).read_text())["version"] == deepreview.__version__


def test_the_plugin_passes_strict_validation(repo, stub):
    claude = ClaudeCode(repo, stub)
    manifests = [".claude-plugin/marketplace.json", ".claude-plugin/plugin.json"]
    for part in (*manifests, "hosts/claude-code/commands", "hosts/claude-code/agents", "hosts/skills"):
        assert claude.run("plugin", "validate", "--strict", claude.package / part).returncode == 0


def test_the_examples_of_the_skill_are_valid_policy(repo):
    skill = (CHECKOUT / "hosts/skills/write-review-rules/SKILL.md").read_text()
    rule, schema = re.findall(r"```yaml\n(.*?)```", skill, re.S)
    repo.land({".deepreview": rule, ".deepwork/schemas/settings/deepschema.yml": schema})
    repo.write({"migrations/1.sql": "DROP TABLE a;\n", "services/web/settings.yml": "owner: me\n"})
    plan = repo.json("plan")
    assert sorted(task["rule"] for task in plan["tasks"]) == ["safe_migrations", "settings DeepSchema Compliance"]
    assert not plan["problems"]


def test_pi_installs_from_a_git_url_with_its_tools_and_its_skill(repo, stub):
    pi = Pi(repo, stub)
    add_programs(repo, "npm")
    pi.install(pi.publish())
    shutil.rmtree(pi.package)
    repo.land({".deepreview": rule_yaml()})
    stub.script = in_turn(Use("deepwork_get_configured_reviews"))
    pi.ask("Which rules are there?")

    assert "write-review-rules" in stub.calls[0].system
    assert len([tool for tool in stub.calls[0].tools if tool.startswith("deepwork_")]) == 9
    assert json.loads(stub.calls[1].tool_results[0])[0]["name"] == "style"


def test_uv_runs_the_installed_plugins_own_engine_and_leaves_the_project_alone(repo, stub):
    claude = ClaudeCode(repo, stub)
    claude.install(claude.publish())
    shutil.rmtree(claude.package)
    claude.remove_engine_from_path()
    add_uv(repo)
    repo.env |= dict.fromkeys(("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"), str(repo.root / ".venv"))
    command = 'echo "python=$(command -v python3) venv=$VIRTUAL_ENV"; exit 1'
    repo.land(
        {
            "pyproject.toml": '[project]\nname = "theirs"\nversion = "1"\nrequires-python = "==3.8.*"\n',
            ".python-version": "3.8\n",
            ".deepschema.a.txt.yml": json.dumps({"verification_bash_command": [command]}),
        }
    )
    stub.script = in_turn(Use("Write", {"file_path": str(repo.root / "a.txt"), "content": "Text.\n"}))
    claude.ask("Write it.", mode="acceptEdits")

    assert "deepreview:write-review-rules" in stub.calls[0].text
    assert f"python={repo.bin}/python3 venv={repo.root}/.venv" in stub.calls[-1].text
    assert repo.git("status", "--short", "--ignored") == "?? a.txt"


def test_in_pi_uv_is_needed_only_for_the_first_use(pi):
    pi.remove_engine_from_path()
    add_uv(pi.project)
    assert "Nothing to review" in pi.ask("/review").stdout
    (pi.project.bin / "uv").unlink()
    assert "Nothing to review" in pi.ask("/review").stdout


def test_pi_says_how_to_install_the_engine_and_still_writes_files(pi):
    pi.remove_engine_from_path()
    writes = [Use("write", {"path": name, "content": "Text.\n"}) for name in ("a.txt", "b.txt")]
    pi.stub.script = in_turn(*writes, Use("deepwork_get_review_instructions"))
    done = pi.ask("Write and review.", "/review")

    assert done.stderr.count("deepreview is not installed. Install uv") == 2
    assert "deepreview is not installed" in pi.stub.calls[-1].tool_results[-1]
    assert (pi.project.root / "b.txt").exists()


def test_claude_code_says_how_to_install_the_engine_and_is_not_held_up(claude):
    claude.set_stop_rounds(2)
    claude.remove_engine_from_path()
    claude.stub.script = in_turn(
        lambda call: Use("Bash", {"command": re.search(r'^ +(".*" hook review --dry-run)$', call.prompt, re.M)[1]})
    )
    claude.ask("/deep-review")

    assert "deepreview is not installed. Install uv" in claude.stub.calls[-1].tool_results[0]
    assert len(claude.stub.calls) == 2
