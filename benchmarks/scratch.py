"""A place for a benchmark to run the product in."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def empty_repository() -> Iterator[tuple[Path, dict[str, str]]]:
    """Its root, and an environment with none of the user's settings."""
    with tempfile.TemporaryDirectory() as name:
        env = {"PATH": os.defpath, "HOME": name}
        subprocess.run(["git", "init", "-q"], cwd=name, env=env, check=True)
        yield Path(name), env
