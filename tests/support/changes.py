"""Changes made in memory, for the tests of pure code."""

from io import BytesIO
from pathlib import Path

from deepreview.model.change import Change, FileChange, Scope
from deepreview.model.rules import Rule
from deepreview.system.blob import read_blob
from deepreview.system.tree import Tree

RULE = Rule(name="style", description="Style", instructions="Look closely.", source=".deepreview", include=("**",))


def blob(content):
    if content is None:
        return None
    data = content.encode() if isinstance(content, str) else content
    return read_blob(BytesIO(data), len(data))


def file_change(path, old, new, renamed_from=None):
    return FileChange(path, blob(old), blob(new), renamed_from)


def change_of(*files, root="/project"):
    return Change(
        root=Path(root),
        repository=None,
        scope=Scope("branch", "mixed"),
        files=tuple(sorted(files, key=lambda file: file.path)),
        tree=Tree(Path(root), {}),
    )
