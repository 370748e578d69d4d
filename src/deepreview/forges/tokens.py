"""Keeps forge tokens from every child process, and the environment's other secrets from what is posted."""

import ctypes
import os
import re

from deepreview.forges.address import ForgeName
from deepreview.problems import UsageError

_VARIABLES: dict[ForgeName, tuple[str, ...]] = {
    "github": ("GH_TOKEN", "GITHUB_TOKEN"),
    "gitlab": ("GITLAB_TOKEN",),
    "gitea": ("GITEA_TOKEN",),
}
# Never used here, but they open a forge too.
_OTHER_VARIABLES = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "FORGEJO_TOKEN", "CI_JOB_TOKEN")
_SECRET_NAME = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
# A shorter value could be part of ordinary text.
_SHORTEST_SECRET = 16


def secrets_in_environment() -> list[str]:
    """A CI hides these in its log, but not in a comment."""
    values = {value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)}
    return sorted((value for value in values if len(value) >= _SHORTEST_SECRET), key=len, reverse=True)


def take_token(forge: ForgeName) -> str:
    """The forge's token. All forges' tokens leave this process's environment, under whatever name."""
    names = [*(name for names in _VARIABLES.values() for name in names), *_OTHER_VARIABLES]
    tokens = {name: os.environ[name].strip() for name in names if os.environ.get(name, "").strip()}
    recognisable = [token for token in tokens.values() if len(token) >= _SHORTEST_SECRET]
    for name, value in list(os.environ.items()):
        if name in tokens or any(token in value for token in recognisable):
            _erase(name)
    for name in _VARIABLES[forge]:
        if name in tokens and not re.fullmatch(r"[!-~]+", tokens[name]):
            raise UsageError(f"{name} holds a space or a character that no token has. Set it to the token alone.")
        if name in tokens:
            return tokens[name]
    raise UsageError(f"--post needs a token that may comment on the pull request. Set {token_variables(forge)}.")


def token_variables(forge: ForgeName) -> str:
    return " or ".join(_VARIABLES[forge])


def _erase(name: str) -> None:
    # Unsetting leaves the text where /proc/PID/environ and `ps e` show it to a reviewer that has a shell.
    getenv = ctypes.CDLL(None).getenv
    getenv.restype = ctypes.c_void_p
    if address := getenv(os.fsencode(name)):
        ctypes.memset(address, ord("*"), len(ctypes.string_at(address)))
    del os.environ[name]
