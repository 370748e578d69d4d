"""Pure functions on text: escaping, digests, diffs, globs and secrets."""
