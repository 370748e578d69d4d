"""The real Pi and Claude Code, each with our package installed as a user would install it."""

import json
import os
import re
import shutil
import subprocess
import threading

from support.model_stub import Use
from support.programs import DUMMY_KEY, connect, package
from support.sandbox import CHECKOUT, DEEPREVIEW, Sandbox
from support.terminal import Terminal

PLUGIN_TOOLS = "mcp__plugin_deepreview_tools"
SHIPPED = [".claude-plugin", "hosts", "src", "package.json", "pyproject.toml", "README.md", "LICENSE", ".gitignore"]


def copy_package(destination):
    """What a clone holds of the two packages, without this checkout's environment and programs."""
    destination.mkdir(parents=True)
    for name in SHIPPED:
        if (CHECKOUT / name).is_dir():
            shutil.copytree(CHECKOUT / name, destination / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(CHECKOUT / name, destination)
    return destination


def in_turn(*replies):
    """A script that gives these replies in order. A function among them gets the call and returns the reply."""
    waiting = list(replies)

    def script(call):
        reply = waiting.pop(0) if waiting else "Done."
        return reply(call) if callable(reply) else reply

    return script


class Host:
    program = ""

    def __init__(self, project: Sandbox, stub):
        self.project, self.stub = connect(project, stub, self.program), stub
        self.package = copy_package(project.scratch / "the package")
        project.add_program(DEEPREVIEW)
        (project.scratch / "tmp").mkdir()
        project.env["TMPDIR"] = str(project.scratch / "tmp")

    def run(self, *arguments, cwd=".", timeout=180):
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            cwd=self.project.root / cwd,
            env=self.project.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        print(f"$ {self.program} {arguments} -> {done.returncode}\n{done.stdout[-6000:]}\n{done.stderr[-4000:]}")
        return done

    def succeed(self, *arguments):
        assert self.run(*arguments).returncode == 0
        return self

    def publish(self):
        """Make the package a repository. Git maps the returned address to its folder, so nothing is sent anywhere."""
        for arguments in (["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "--message", "Release"]):
            self.project.git("-C", str(self.package), *arguments)
        url = "https://git.invalid/team/deepreview.git"
        self.project.git("config", "--global", f"url.{self.package}.insteadOf", url)
        return url

    def remove_engine_from_path(self):
        (self.project.bin / "deepreview").unlink()

    def use_reviewer(self, *findings, **options):
        reviewer = self.project.reviewer(*findings, **options)
        self.project.env["DEEPREVIEW_REVIEWERS"] = reviewer.spec
        return reviewer


class Pi(Host):
    program = "pi"

    def install(self, source=None):
        return self.succeed("install", source or self.package)

    def set_stop_rounds(self, rounds):
        self.project.env["DEEPREVIEW_STOP_ROUNDS"] = str(rounds)

    def shell(self, command):
        return Use("bash", {"command": command})

    def tool(self, name, **arguments):
        return Use(name, arguments)

    def say(self, prompt, *, again=False):
        """All that the user is shown, with every tool allowed. With `again`, the last conversation goes on."""
        done = self.ask(*["--continue"] * again, prompt)
        return done.stdout + done.stderr

    def open_screen(self, *arguments, **size):
        return Terminal(self.project, "pi", *arguments, **size).ready_at("(auto)")

    def install_subagents(self):
        return self.install(package("pi-subagents"))

    def ask(self, *prompts, **options):
        done = self.run("-p", *prompts, **options)
        assert not re.search(r"Extension error \((?!.*pi-subagents)", done.stderr)
        return done

    def converse(self, prompt, until, replies=None):
        """Prompt a Pi that has a UI, and return its lines up to one that has `until`.

        `replies` maps a text in a line to the answer to that dialog, or to the next prompt.
        """
        pipe, lines = subprocess.PIPE, []
        command = ["pi", "--mode", "rpc", "--no-session"]
        with subprocess.Popen(command, cwd=self.project.root, env=self.project.env, stdin=pipe, stdout=pipe) as child:

            def send(reply, to=None):
                message = {"type": "extension_ui_response", "id": to, **reply} if to else {"type": "prompt", **reply}
                os.write(child.stdin.fileno(), json.dumps(message).encode() + b"\n")

            watchdog = threading.Timer(120, child.kill)
            watchdog.start()
            try:
                send({"message": prompt})
                for line in map(bytes.decode, child.stdout):
                    lines.append(line)
                    if until in line:
                        return lines
                    for reply in (reply for text, reply in (replies or {}).items() if text in line):
                        send(reply, None if "message" in reply else json.loads(line)["id"])
            finally:
                watchdog.cancel()
                child.terminate()
        raise AssertionError(f"Pi never said {until!r}:\n{''.join(lines)}")

    def pending(self, *arguments):
        """The files that the engine still has a task for."""
        return sorted(file for task in self.project.json("plan", *arguments)["tasks"] for file in task["files"])


class ClaudeCode(Host):
    program = "claude"

    def install(self, source=None):
        self.succeed("plugin", "marketplace", "add", source or self.package)
        return self.succeed("plugin", "install", "deepreview@deepreview")

    def set_stop_rounds(self, rounds):
        return self.succeed("plugin", "install", "deepreview@deepreview", "--config", f"stop_rounds={rounds}")

    def shell(self, command):
        return Use("Bash", {"command": command})

    def tool(self, name, **arguments):
        return Use(f"{PLUGIN_TOOLS}__{name}", arguments)

    def say(self, prompt, *, again=False):
        """What the hooks showed to the user, with every tool allowed. With `again`, the last conversation goes on."""
        events = self.ask(prompt, *["--continue"] * again, "--allowedTools", "Bash", PLUGIN_TOOLS)
        return "\n".join(line for line in events.splitlines() if json.loads(line)["type"] == "system")

    def open_screen(self, *arguments, **size):
        """As for a user who has been through the first start, and trusts the project."""
        settings = self.project.home / ".claude.json"
        answered = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]]},
            "projects": {str(self.project.root): {"hasTrustDialogAccepted": True}},
        }
        settings.write_text(json.dumps(json.loads(settings.read_text()) | answered))
        return Terminal(self.project, "claude", "--permission-mode", "manual", *arguments, **size).ready_at(
            "manual mode on"
        )

    def log_in_by_token_only(self):
        """Claude Code keeps this token from its children, so a nested `claude` has no login."""
        self.project.env["CLAUDE_CODE_OAUTH_TOKEN"] = self.project.env.pop("ANTHROPIC_API_KEY")

    def ask(self, *arguments, mode="manual", **options):
        """Every event of the run as JSON lines, with what the hooks showed to the user."""
        flags = ["--permission-mode", mode, "--output-format", "stream-json", "--verbose"]
        return self.run(*flags, "-p", *arguments, **options).stdout
