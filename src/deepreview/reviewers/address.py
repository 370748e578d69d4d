"""The server that a user has pointed a back end at."""

import os
from collections.abc import Sequence

from deepreview.base.secrets import without_credentials
from deepreview.reviewers.protocol import Readiness

# The SDKs insist on a key, and a local server wants none.
NO_KEY = "none"


def address(variable: str) -> str:
    return os.environ.get(variable, "").strip().rstrip("/")


def identity(name: str, model: str, server: str = "") -> str:
    """One name on two servers may be two models, so they share no answers."""
    return without_credentials(name + f":{model}" * bool(model) + f" at {server}" * bool(server))


def key_readiness(variables: Sequence[str], server: str) -> Readiness:
    """Whether there is a key, or a server that may need none. The key is not tried."""
    where = f", for {without_credentials(server)}" if server else ""
    if variable := next(filter(os.environ.get, variables), None):
        return Readiness(True, f"{variable} is set{where}")
    if server:
        return Readiness(True, f"no key{where}")
    return Readiness(False, "no key", f"Set {variables[0]}.")
