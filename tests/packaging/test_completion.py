"""Tab, pressed in a real interactive bash."""

import os
import pty
import subprocess

import pytest

from support.sandbox import DEEPREVIEW


@pytest.mark.parametrize(
    "typed, completed",
    [
        ("dem", "demo"),
        ("review --untr", "review --untrusted"),
        ("check --format sa", "check --format sarif"),
        ("review sta", "review stats.py"),
    ],
)
def test_tab_completes(folder, typed, completed):
    folder.add_program(DEEPREVIEW)
    folder.write({"stats.py": "", "../home/.bashrc": 'eval "$(deepreview completion bash)"\n'})
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    shell = subprocess.Popen(["bash", "-i"], cwd=folder.root, env=folder.env, start_new_session=True, **streams)
    try:
        # Ctrl-A goes to the start of the line, to write it down and not run it.
        os.write(keyboard, f"deepreview {typed}\t\x01echo >line \nexit\n".encode())
        shell.wait(timeout=60)
    finally:
        shell.kill()
        os.close(keyboard)
        os.close(terminal)
    assert folder.read("line") == f"deepreview {completed}\n"
