"""Draws terminal.svg: what a terminal shows for `deepreview check` in the demo's sample repository."""

import os
import pty
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.text import Text

DEEPREVIEW = Path(sys.executable).parent / "deepreview"
COLUMNS = 100
# Rich's own frame loads a font from the web.
FRAME = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>text {{ font-family: Menlo, Consolas, "DejaVu Sans Mono", monospace; font-size: {char_height}px }}
{styles}</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">{backgrounds}{matrix}</g>
</svg>
"""


def screen_of_check(home: Path) -> str:
    env = {"PATH": os.defpath, "HOME": str(home), "TMPDIR": str(home), "LANG": "C.UTF-8"}
    subprocess.run([DEEPREVIEW, "demo"], env=env, stdout=subprocess.DEVNULL, check=True)
    [sample] = home.glob("deepreview-demo-*")
    ours, theirs = pty.openpty()
    screen = b""
    terminal = {**env, "TERM": "xterm-256color", "COLUMNS": str(COLUMNS)}
    with subprocess.Popen([DEEPREVIEW, "check"], cwd=sample, env=terminal, stdout=theirs), suppress(OSError):
        os.close(theirs)
        while chunk := os.read(ours, 4096):
            screen += chunk
    return screen.decode().replace("\r\n", "\n")


if __name__ == "__main__":
    console = Console(record=True, width=COLUMNS)
    with tempfile.TemporaryDirectory() as name:
        console.print(Text.from_ansi(f"$ deepreview check\n{screen_of_check(Path(name))}".rstrip()))
    console.save_svg(str(Path(__file__).with_name("terminal.svg")), title="", code_format=FRAME, unique_id="t")
