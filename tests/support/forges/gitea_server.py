"""A real Gitea on loopback, with its data in SQLite."""

import configparser
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2

from support.programs import program

PASSWORD = "only-for-these-tests"
# What docs/pull-requests.md tells a team to give its bot.
BOT_SCOPES = ["write:repository", "write:issue", "read:user", "read:organization"]


def eventually(look, seconds=60):
    """Gitea does part of its work in queues, after it has answered."""
    end = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < end, "Gitea did not get there in time"
        time.sleep(0.05)
    return found


class GiteaServer:
    def __init__(self, url):
        self.url = url
        self.http = httpx2.Client(base_url=f"{url}/api/v1", trust_env=False, timeout=120)
        self.tokens = {}

    def call(self, who, method, path, **body):
        answer = self.http.request(method, path, json=body or None, headers=self.login(who))
        assert answer.is_success, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json() if answer.content else None

    def login(self, who):
        return {"Authorization": f"token {self.token(who)}"}

    def token(self, who):
        """An account is made when it is first used."""
        if who not in self.tokens:
            if who != "admin":
                account = {"username": who, "email": f"{who}@example.invalid", "password": PASSWORD}
                self.call("admin", "POST", "/admin/users", **account, must_change_password=False)
            wanted = {"name": "tests", "scopes": BOT_SCOPES if who == "bot" else ["all"]}
            self.tokens[who] = self.http.post(f"/users/{who}/tokens", json=wanted, auth=(who, PASSWORD)).json()["sha1"]
        return self.tokens[who]

    def answers(self):
        try:
            return self.http.get("/version").is_success
        except httpx2.TransportError:
            return False


def _write_settings(folder, port):
    settings = configparser.ConfigParser()
    settings.optionxform = str
    url = f"http://127.0.0.1:{port}/"
    settings.read_dict(
        {
            "server": {
                "HTTP_ADDR": "127.0.0.1",
                "HTTP_PORT": port,
                "ROOT_URL": url,
                "DISABLE_SSH": True,
                "OFFLINE_MODE": True,
            },
            "database": {"DB_TYPE": "sqlite3", "SQLITE_JOURNAL_MODE": "WAL", "SQLITE_TIMEOUT": 30_000},
            "security": {"INSTALL_LOCK": True, "PASSWORD_HASH_ALGO": "pbkdf2$1$8"},
            "cron.update_checker": {"ENABLED": False},
            "indexer": {"ISSUE_INDEXER_TYPE": "db"},
            "queue": {"TYPE": "channel"},
            "log": {"LEVEL": "Error"},
        }
    )
    with open(folder / "app.ini", "w") as file:
        settings.write(file)


@contextmanager
def running_gitea():
    installed = program("gitea")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # Not pytest's own folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        _write_settings(folder, port)
        # Gitea refuses to run as root, and another account may be unable to reach the checkout.
        account = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
        binary = shutil.copy(installed, folder)
        for path in (folder, folder / "app.ini"):
            os.chown(path, account.pw_uid, -1)
        command = [binary, "--work-path", name, "--config", folder / "app.ini"]
        env = {"HOME": name, "USER": account.pw_name, "PATH": os.defpath}
        how = {"cwd": folder, "env": env, "user": account.pw_uid}
        admin = ["--admin", "--username", "admin", "--password", PASSWORD, "--email", "admin@example.invalid"]
        for words in (["migrate"], ["admin", "user", "create", *admin]):
            subprocess.run([*command, *words], check=True, stdout=subprocess.DEVNULL, **how)
        with subprocess.Popen([*command, "web"], stdout=subprocess.DEVNULL, **how) as process:
            try:
                server = GiteaServer(f"http://127.0.0.1:{port}")
                eventually(server.answers)
                yield server
            finally:
                process.kill()
