"""The tool that lists named DeepSchemas."""

import os
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from deepreview.policy.schemas import ANONYMOUS_PREFIX, SCHEMAS_FOLDER, load_schemas
from deepreview.system.git import Repository, find_repository, project_root
from deepreview.system.tree import OutsideProjectError, Tree


def get_named_schemas(folder: Path) -> list[dict[str, object]]:
    repository = find_repository(folder)
    loaded = load_schemas(schema_tree(project_root(folder, repository), repository), None)
    listed: list[dict[str, object]] = [
        {"name": schema.name, "summary": schema.summary, "matchers": schema.matchers} for schema in loaded.schemas
    ]
    broken = (problem for problem in loaded.problems if problem.level == "error")
    return listed + [{"name": f"PARSE_ERROR:{p.path or ''}", "summary": str(p), "matchers": []} for p in broken]


def schema_tree(root: Path, repository: Repository | None, files: Sequence[str] = ()) -> Tree:
    """The project on disk, with only the named schemas and those of these files listed: cheap at any size."""
    disk = Tree(root, {}, open_unlisted=True)
    wanted = [
        posixpath.join(folder, f"{ANONYMOUS_PREFIX}{name}.{ending}")
        for folder, name in map(posixpath.split, files)
        for ending in ("yml", "yaml")
    ]
    with suppress(OutsideProjectError, OSError):
        home = disk.resolve(SCHEMAS_FOLDER)
        wanted += [posixpath.join(home, name) for name in os.listdir(root / home)]
    listed = [path for path in wanted if os.path.lexists(root / path)]
    if repository and listed:
        names = (f":(literal){path}" for path in listed)
        records = repository.git("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *names).records()
        listed = [path for path in records if os.path.lexists(root / path)]
    return Tree(root, dict.fromkeys(listed, ""), open_unlisted=True)
