"""A script runs the change, the fix or the base, and no other copy of the code."""

import subprocess
import sys

import pytest

from deepreview.policy.config import ConfigFile
from deepreview.proof.environment import describe
from deepreview.proof.script import Replacement, Script
from support.programs import add_programs

LIST = "find . -mindepth 1 ! -name proof.sh ! -name README.md | sort | xargs"


def test_the_base_has_every_old_file_and_no_new_one(bench):
    repo = bench.repo
    large = b"\0" + bytes(range(256)) * 10_000
    repo.land({"edited": "old\n", "gone/file": "gone\n", "named": "one\ntwo\n", "to_folder": "file\n", "large": large})
    (repo.root / "edited").chmod(0o755)
    repo.land({"to_file/inner": "inner\n"})
    repo.git("rm", "-r", "gone", "to_folder", "to_file")
    repo.git("mv", "named", "renamed")
    repo.write({"edited": "new\n", "added/deep/file": "", "to_folder/inner": "", "to_file": "", "large": b"\0"})
    assert bench.output(
        f"{LIST}; ./edited 2>/dev/null; test -x edited && cat edited to_folder; wc -c <large", "base"
    ) == (
        f"./edited ./gone ./gone/file ./large ./named ./to_file ./to_file/inner ./to_folder\nold\nfile\n{len(large)}\n"
    )
    assert bench.output(LIST) == (
        "./added ./added/deep ./added/deep/file ./edited ./large ./renamed ./to_file ./to_folder ./to_folder/inner\n"
    )


def test_the_staged_scope_runs_the_index(bench):
    repo = bench.repo
    repo.land({"a": "base\n", "b": "base\n", "c": "base\n"})
    repo.write({"a": "staged\n"})
    repo.git("add", "a")
    repo.write({"a": "later\n", "b": "later\n", "new/untracked": ""})
    (repo.root / "c").unlink()
    assert bench.output(f"{LIST}; cat a b c", scope="staged") == "./a ./b ./c\nstaged\nbase\nbase\n"
    assert bench.output("cat a b c", "base", scope="staged") == "base\nbase\nbase\n"


def test_a_file_that_is_edited_during_the_review_runs_as_it_was_reviewed(bench):
    bench.repo.write({"a": "reviewed\n"})
    runner = bench.runner()
    bench.repo.write({"a": "later\n"})
    assert runner.observe(Script("p.sh", "cat a", ("sh", "p.sh"), "X"), "change").output == "reviewed\n"


def test_built_copies_are_left_out_and_generated_code_is_not(bench):
    repo = bench.repo
    repo.land({".gitignore": "dist/\nlib/\ngenerated/\n*.js\n_version.py\n", "src/cart.ts": "old\n"})
    repo.write(dict.fromkeys(("dist/bundle.js", "lib/cart.js", "src/cart.js", "generated/a.py", "_version.py"), ""))
    repo.write({"src/cart.ts": "new\n"})
    assert bench.output(LIST) == "./.gitignore ./_version.py ./generated ./generated/a.py ./src ./src/cart.ts\n"
    assert "bundle.js" in bench.output(LIST, config=ConfigFile(sandbox_paths=(f"{repo.root}/dist",)))


def test_a_script_may_lie_where_build_output_was_left_out(bench):
    bench.repo.land({".gitignore": "build/\n"})
    bench.repo.write({"build/old.js": "", "a": ""})
    script = Script("build/p.sh", "ls build", ("sh", "build/p.sh"), "X")
    assert bench.runner().observe(script, "change").output == "p.sh\n"


def python_project(repo):
    """Returns its site-packages. The base's function gives 1, and the change's 2."""
    repo.land({".gitignore": ".venv\n__pycache__/\n", "pyproject.toml": "", "src/shop/__init__.py": "VALUE = 1\n"})
    repo.write({"src/shop/__init__.py": "VALUE = 2\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.root / ".venv"], check=True)
    [site] = repo.root.glob(".venv/lib/*/site-packages")
    repo.write({site / "helper.py": "", site / "helper-1.2.dist-info/METADATA": ""})
    return site


@pytest.mark.parametrize("install", ["editable", "editable from another work tree", "copied"])
def test_an_installed_python_package_is_the_code_under_review(bench, install):
    repo = bench.repo
    site = python_project(repo)
    other = {"editable": repo.root / "src", "copied": site}.get(install, repo.scratch / "other/src")
    if install != "editable":
        repo.write({other / "shop/__init__.py": "VALUE = 0\n"})
    (site / "shop.pth").write_text(f"{other}\n")
    subprocess.run([repo.root / ".venv/bin/python", "-c", "import shop"], check=True)
    # With -E, Python reads no PYTHONPATH.
    command = ("python", "p.py") if "another" in install else ("python", "-E", "p.py")
    content = "import helper, shop\nprint('value', shop.VALUE)\nraise SystemExit(shop.VALUE == 2)\n"
    trial = bench.runner().try_script(
        Script("p.py", content, command, "value 2", (Replacement("src/shop/__init__.py", "2", "3"),))
    )
    assert [run.output for run in trial.runs] == ["value 2\n", "value 3\n", "value 1\n"]


def test_an_environment_that_is_linked_in_is_seen(bench):
    repo = bench.repo
    python_project(repo)
    (repo.root / ".venv").rename(repo.home / "shared")
    (repo.root / ".venv").symlink_to(repo.home / "shared")
    repo.write({repo.home / "private/file": "SECRET"})
    (repo.root / "node_modules").symlink_to(repo.home / "private")
    output = bench.output("python -c 'import helper, shop; print(shop.VALUE)'; cat node_modules/file 2>/dev/null")
    assert output == "2\n"


@pytest.mark.parametrize("install", ["linked", "copied"])
def test_an_installed_node_package_is_the_code_under_review(bench, install):
    repo = bench.repo
    add_programs(repo, "node")
    repo.land({".gitignore": "node_modules/\n", "cart/package.json": '{"name": "@shop/cart"}'})
    repo.land({"cart/index.js": "exports.value = 1\n"})
    repo.write({"cart/index.js": "exports.value = 2\n", "node_modules/@shop/other/index.js": ""})
    if install == "linked":
        (repo.root / "node_modules/@shop/cart").symlink_to("../../cart")
    else:
        repo.write({"node_modules/@shop/cart/index.js": "exports.value = 0\n"})
    shell = """node -p 'require("@shop/other"), require("@shop/cart").value'"""
    assert (bench.output(shell), bench.output(shell, "base")) == ("2\n", "1\n")


def test_the_reviewer_is_told_what_is_installed(overlay_bench):
    repo = overlay_bench.repo
    python_project(repo)
    add_programs(repo, "node")
    repo.land({".gitignore": ".venv\nnode_modules\ndist\n"})
    repo.write(
        {"package.json": '{"dependencies": {"left": "^1", "right": "2"}}', "node_modules/left/a": "", "dist/a": ""}
    )
    runner = overlay_bench.runner()
    description = describe(runner.sandbox, runner.versions)
    expected = (
        "python: .venv/bin/python, Python 3.",
        "node, v22.",
        "helper-1.2",
        "Installed for package.json: left@^1",
    )
    for words in (*expected, "Not installed for package.json: right@2", "left out: dist", "Limits: 60 s"):
        assert words in description


def test_commits_are_run_as_they_were(bench):
    repo = bench.repo
    repo.commit({"a": "base\n", "b": "base\n"})
    repo.commit({"a": "reviewed\n"})
    repo.git("mv", "b", "c")
    repo.commit({"a": "later\n", "new/file": ""})
    repo.write({"a": "uncommitted\n"})
    assert bench.output(f"{LIST}; cat a", commits="HEAD~1") == "./a ./b\nreviewed\n"
    assert bench.output(f"{LIST}; cat a", "base", commits="HEAD~1") == "./a ./b\nbase\n"
