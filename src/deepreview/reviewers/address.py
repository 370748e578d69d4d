"""The server that a user has pointed a back end at."""

import os
import re

from deepreview.text.secrets import without_credentials
from deepreview.text.strings import one_line

# For httpx's `mounts`. A proxy is another machine, and what is meant for this one must not go there.
LOOPBACK_WITHOUT_PROXY = dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]", "all://0.0.0.0"))


def address(variable: str) -> str:
    return os.environ.get(variable, "").strip().rstrip("/")


def host_of(server: str) -> str:
    """The host and port of an address. The rest of it may hold a credential."""
    authority = re.split(r"[/?#]", server.strip().split("://", 1)[-1])[0]
    return one_line(without_credentials(authority.rpartition("@")[2]), 200)


def identity(name: str, model: str, server: str = "") -> str:
    """One name on two servers may be two models, so they share no answers."""
    with_model = f"{name}:{model}" if model else name
    return without_credentials(f"{with_model} at {server}" if server else with_model)
