"""The server that a user has pointed a back end at."""

import os
import re

from deepreview.text.secrets import without_credentials


def address(variable: str) -> str:
    return os.environ.get(variable, "").strip().rstrip("/")


def host_of(server: str) -> str:
    """The host and port of an address. The rest of it may hold a credential."""
    return re.split(r"[/?#]", server.rpartition("@")[2].split("://", 1)[-1])[0]


def identity(name: str, model: str, server: str = "") -> str:
    """One name on two servers may be two models, so they share no answers."""
    return without_credentials(name + f":{model}" * bool(model) + f" at {server}" * bool(server))
