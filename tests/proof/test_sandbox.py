"""What a script can reach, and where it is stopped. Every script here also ends by itself."""

import socket
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from deepreview.policy.config import ConfigFile
from deepreview.proof.sandboxes import sandbox_readiness
from deepreview.system.sandbox import MEGABYTE, Limits

SMALL = Limits(seconds=30, memory=40 * MEGABYTE, written=20 * MEGABYTE, processes=20, output=50_000)


def processes_with(word):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [file] if word.encode() in file.read_bytes() else []
    return found


def test_a_script_sees_the_project_at_its_own_path_and_its_writes_are_thrown_away(bench):
    bench.repo.land({".gitignore": "node_modules/\n"})
    bench.repo.write({"a.txt": "mine\n", "node_modules/dep/index.js": "a dependency\n"})
    before = bench.repo.git("status", "--short", "--ignored")
    shell = "pwd; cat node_modules/dep/index.js; echo new > README.md; cat README.md; rm a.txt; touch ~/b /tmp/c"
    assert bench.output(shell) == f"{bench.repo.root}\na dependency\nnew\n"
    bench.output("echo spoiled > node_modules/dep/index.js")
    assert bench.repo.git("status", "--short", "--ignored") == before
    assert bench.repo.read("node_modules/dep/index.js") == "a dependency\n"
    assert not (bench.repo.home / "b").exists()


def test_no_secret_is_seen(bench):
    repo = bench.repo
    repo.land({".gitignore": ".env\nlocal/\nnode_modules/\n", "deploy/server.key": "SECRET\n", ".env.example": "OK1\n"})
    key = "-----BEGIN OPENSSH PRIVATE KEY-----\nSECRET\n"
    repo.write({".env": "SECRET\n", "app/.env.local": "SECRET\n", "local/deep/.env": "SECRET\n", "local/a": "OK2\n"})
    repo.write({"deploy/server.key": "SECRET again\n", "local/access": key, "node_modules/a/.env": "SECRET\n"})
    repo.write({".npmrc": "_authToken=SECRET\n"})
    (repo.root / "link").symlink_to(".env")
    (repo.home / ".netrc").write_text("SECRET\n")
    repo.env["A_TOKEN_OF_MINE"] = "SECRET"
    shell = "grep -Rsh -e SECRE[T] -e 'O[K]' . ~ /proc/*/environ | sort; ls -d .git /etc/shadow 2>/dev/null"
    assert bench.output(shell) == bench.output(shell, "base") == "OK1\nOK2\n"


def test_the_only_network_is_its_own_loopback(bench):
    bench.repo.add_program(Path(sys.executable).resolve(), "python3")
    own = (
        "import socket as s; a = s.create_server(('localhost', 0)); s.create_connection(a.getsockname()); print('own')"
    )
    with socket.create_server(("127.0.0.1", 0)) as server:
        ours = f"(echo >/dev/tcp/127.0.0.1/{server.getsockname()[1]}) 2>/dev/null && echo reached"
        assert bench.output(f'{ours}; python3 -c "{own}"') == "own\n"


def test_a_socket_in_the_project_is_not_there(bench, monkeypatch):
    bench.repo.land({".gitignore": "run/\n"})
    bench.repo.write({"run/a": "", "b": ""})
    monkeypatch.chdir(bench.repo.root)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("run/database.sock")
        assert bench.output("test -S run/database.sock || echo none") == "none\n"


def test_a_toolchain_in_the_home_folder_is_seen_without_what_is_beside_it(overlay_bench):
    repo = overlay_bench.repo
    files = {"bin/tool": '#!/bin/sh\ncat "$(dirname "$0")/../lib/words"\n', "lib/words": "works\n", "credentials": "X"}
    for prefix in (".tool", ".local"):
        repo.write({repo.home / prefix / name: text for name, text in files.items()})
        (repo.home / prefix / "bin/tool").chmod(0o755)
        repo.env["PATH"] += f":{repo.home}/{prefix}/bin"
    repo.write({repo.home / ".local/share/keyring": "X", "a": ""})
    repo.env["PATH"] += f":{repo.home}"
    assert overlay_bench.output("tool; ~/.local/bin/tool; grep -rl X ~") == "works\nworks\n"


def test_sandbox_paths_adds_read_only_folders(bench):
    bench.repo.write({bench.repo.home / "data/table": "rows\n", "a": ""})
    output = bench.output("cat ~/data/table; touch ~/data/new", config=ConfigFile(sandbox_paths=("~/data",)))
    assert output.startswith("rows\n") and "Read-only" in output


@pytest.mark.parametrize(
    ("shell", "account"),
    [
        ("for i in $(seq 60); do sleep 9.137 & done; wait", "started more than 20 processes"),
        ("for i in 1 2 3 4; do (x=$(head -c 15000000 /dev/zero | tr '\\0' a); sleep 9.137; :) & done; wait", "memory"),
        ("head -c 30000000 /dev/zero > big; sleep 9.137", "wrote more than 20 MB"),
        ("head -c 30000000 /dev/zero > /tmp/big; sleep 9.137", "wrote more than 20 MB"),
        ("exec 5>/dev/shm/big; rm /dev/shm/big; head -c 30000000 /dev/zero >&5; sleep 9.137", "wrote more than"),
        ("yes SYMPTOM | head -c 5000000; sleep 9.137", "printed more than 0.05 MB"),
    ],
)
def test_a_script_past_a_limit_is_inconclusive_and_leaves_nothing(bench, scratch_folder, shell, account):
    observed = bench.run(f"echo SYMPTOM; {shell}; exit 1", limits=SMALL)
    assert observed.outcome == "inconclusive" and account in observed.account
    assert len(observed.output) < 5000
    assert processes_with("sleep\0" + "9.137") == [] and list(scratch_folder.iterdir()) == []


def test_memory_in_a_file_without_a_name_counts(overlay_bench):
    overlay_bench.repo.add_program(Path(sys.executable).resolve(), "python3")
    fill = "import os, time; [os.write(os.memfd_create('a'), bytes(10**6)) for _ in range(60)]; time.sleep(9)"
    assert "memory" in overlay_bench.run(f'python3 -c "{fill}"', limits=SMALL).account


def test_a_script_that_hangs_is_ended_with_what_it_detached(overlay_bench):
    observed = overlay_bench.run("setsid sleep 19.731 & echo SYMPTOM; sleep 19.731; exit 1", limits=Limits(seconds=2))
    assert (observed.outcome, observed.account) == ("inconclusive", "ran for more than 2 s, and was ended")
    assert processes_with("sleep\0" + "19.731") == []


def test_what_a_script_leaves_running_ends_with_it(overlay_bench):
    assert overlay_bench.run("setsid sleep 19.732 & sleep 0.3").outcome == "passes"
    assert processes_with("sleep\0" + "19.732") == []


def test_a_sandbox_command_runs_in_a_copy_and_is_told_the_folders(overlay_bench):
    repo = overlay_bench.repo
    repo.land({".gitignore": "node_modules/\n.env\n", "a.txt": "old\n"})
    repo.write({"a.txt": "new\n", "node_modules/dep/index.js": "a dependency\n", ".env": "SECRET\n"})
    repo.env["A_TOKEN_OF_MINE"] = "SECRET"
    repo.write({repo.bin / "box": BOX})
    repo.env["PATH"] += ":/usr/bin"
    config = ConfigFile(sandbox_command=("sh", f"{repo.bin}/box", "{copy}", "{project}", "{folder}", "--"))
    shell = "pwd; cat a.txt node_modules/dep/index.js; ls -A | grep -x -e .env -e .git; env | grep SECRET; rm a.txt"
    assert overlay_bench.output(shell, config=config) == f"{repo.root}\nnew\na dependency\n"
    assert overlay_bench.output(shell, "base", config=config) == f"{repo.root}\nold\na dependency\n"


BOX = """exec bash -c 'words=(--bind "$1" "$2" --chdir "$2"); shift 2
while [ "$1" != -- ]; do words+=(--ro-bind "$1" "$1"); shift; done
exec bwrap --unshare-all --die-with-parent --ro-bind / / --dev /dev "${words[@]}" "$@"' box "$@"
"""


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "bubblewrap (bwrap) is not on PATH"),
        ({"sandbox_command": ("no-such-program",)}, "sandbox_command does not work"),
        ({"sandbox_command": ("sh", "-c", "echo no engine; exit 7")}, "no engine"),
        ({"sandbox_paths": ("data",)}, "starts with neither / nor ~"),
        ({"sandbox_paths": ("~/absent",)}, "does not exist"),
    ],
)
def test_without_a_sandbox_the_cause_and_a_remedy_are_named(repo, monkeypatch, settings, words):
    for name, value in repo.env.items():
        monkeypatch.setenv(name, value)
    readiness = sandbox_readiness(repo.root, ConfigFile(**settings))
    assert not readiness.ready and words in readiness.detail and readiness.remedy
