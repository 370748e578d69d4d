"""The server that a user has pointed a back end at."""

import os

from deepreview.text.secrets import without_credentials


def address(variable: str) -> str:
    return os.environ.get(variable, "").strip().rstrip("/")


def identity(name: str, model: str, server: str = "") -> str:
    """One name on two servers may be two models, so they share no answers."""
    return without_credentials(name + f":{model}" * bool(model) + f" at {server}" * bool(server))
