"""A program on a pseudo-terminal, typed into and read as a person would. tmux is the terminal."""

import subprocess
import tempfile
import time

from support.programs import program


class Terminal:
    def __init__(self, project, *command, columns=100, rows=200):
        self.project, self.tmux_program = project, program("tmux")
        # A socket's path may be about 100 characters long, which a test's own folder can exceed.
        self.folder = tempfile.TemporaryDirectory()
        self.tmux("new-session", "-d", "-x", columns, "-y", rows, "-c", project.root, "env", "-u", "TMUX", *command)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")
        self.folder.cleanup()

    def tmux(self, *arguments):
        command = [self.tmux_program, "-u", "-f", "/dev/null", "-S", f"{self.folder.name}/socket", *map(str, arguments)]
        return subprocess.run(command, env=self.project.env, check=True, capture_output=True, text=True).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p", "-S", "-").rstrip()

    def wait_for(self, text, timeout=120):
        """The screen, once it shows this text."""
        deadline = time.monotonic() + timeout
        while text not in (screen := self.screen()):
            assert time.monotonic() < deadline, f"The screen never showed {text!r}:\n{screen}"
            time.sleep(0.1)
        return screen

    def ready_at(self, text):
        """Keys that arrive before a program has drawn its prompt are lost."""
        try:
            self.wait_for(text)
        except AssertionError:
            self.__exit__()
            raise
        return self

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def enter(self, line):
        self.press("-l", "--", line)
        # An Enter that arrives with the text is taken for a part of a paste.
        self.wait_for(line[-20:].strip())
        time.sleep(0.3)
        self.press("Enter")
