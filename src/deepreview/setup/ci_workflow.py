"""The CI workflow that `init` proposes for the forge that the project's remote is on. No forge is asked."""

import os
import re
from importlib.resources import files
from pathlib import Path
from typing import Literal

from deepreview.setup.proposed import Proposed
from deepreview.system.git import Repository

Forge = Literal["github", "gitlab", "gitea", "forgejo"]

# A word in the host's name, or else a file that the project has, tells the forge. Gitea also reads `.github`.
_HOST_WORDS: dict[str, Forge] = {
    "github": "github",
    "ghe": "github",
    "gitlab": "gitlab",
    "gitea": "gitea",
    "forgejo": "forgejo",
    "codeberg": "forgejo",
}
_CI_FILES: dict[Forge, str] = {
    "forgejo": ".forgejo/workflows",
    "gitea": ".gitea/workflows",
    "gitlab": ".gitlab-ci.yml",
    "github": ".github/workflows",
}
_GITLAB_INCLUDE = ".gitlab/deepreview.yml"
_HOST = re.compile(r"(?:[a-z+]+://)?(?:[^@/]*@)?([^:/]+)[:/]")


def propose_workflow(repository: Repository | None) -> Proposed | None:
    """None where the forge is not known, or its CI already runs deepreview."""
    forge = _forge_of(repository) if repository else None
    if not repository or not forge:
        return None
    root = repository.root
    path = _path_for(forge, root)
    if os.path.lexists(root / path) or _runs_deepreview(root):
        return None
    facts = [
        "Each push is reviewed by anthropic:claude-opus-5-6, on your key. Name other reviewers in the file",
        "It runs once you have set the secrets and the variable that its first lines name",
    ]
    if path == _GITLAB_INCLUDE:
        facts.append(f"Add it to .gitlab-ci.yml, with `include: {_GITLAB_INCLUDE}`")
    template = files(__package__).joinpath(f"ci_workflow_{'gitea' if forge == 'forgejo' else forge}.yml")
    return Proposed(path, "a review in each pull request", facts, template.read_text("utf-8"))


def _forge_of(repository: Repository) -> Forge | None:
    # Pull requests go to the project that this one is a fork of.
    urls = (repository.git("remote", "get-url", name).answer() for name in ("upstream", "origin"))
    host = _HOST.match(next(filter(None, urls), ""))
    if not host:
        return None
    for word in re.split(r"[.-]", host[1].lower()):
        if word in _HOST_WORDS:
            return _HOST_WORDS[word]
    return next((forge for forge, path in _CI_FILES.items() if (repository.root / path).exists()), None)


def _path_for(forge: Forge, root: Path) -> str:
    if forge == "gitlab":
        return _GITLAB_INCLUDE if os.path.lexists(root / _CI_FILES[forge]) else _CI_FILES[forge]
    # Gitea and Forgejo read only the first of these folders that exists, so a new one would switch the others off.
    folders = {"github": ["github"], "gitea": ["gitea", "github"], "forgejo": ["forgejo", "gitea", "github"]}[forge]
    in_use = next((name for name in folders if (root / f".{name}/workflows").is_dir()), forge)
    return f".{in_use}/workflows/deepreview.yml"


def _runs_deepreview(root: Path) -> bool:
    for name in _CI_FILES.values():
        for file in [root / name, *(root / name).glob("*.y*ml")]:
            if file.is_file() and b"deepreview" in file.read_bytes():
                return True
    return False
