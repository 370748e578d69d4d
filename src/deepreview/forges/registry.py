"""The table of forges."""

from collections.abc import Callable

from deepreview.forges.address import Address, ForgeName
from deepreview.forges.gitea import Gitea
from deepreview.forges.github import GitHub
from deepreview.forges.gitlab import GitLab
from deepreview.forges.protocol import Forge

# Each takes the address, the token, and a function that tells the user of a wait.
FORGES: dict[ForgeName, Callable[[Address, str, Callable[[str], None]], Forge]] = {
    "github": GitHub,
    "gitlab": GitLab,
    "gitea": Gitea,
}
