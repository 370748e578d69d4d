"""Helpers for tests of DeepSchemas."""

import os

from deepreview.system.tree import Tree


def named(name):
    return f".deepwork/schemas/{name}/deepschema.yml"


def tree_of(root):
    """Every file in a folder, read from disk."""
    paths = (os.path.relpath(f"{folder}/{name}", root) for folder, _, names in os.walk(root) for name in names)
    return Tree(root, dict.fromkeys(paths, ""), open_unlisted=True)
