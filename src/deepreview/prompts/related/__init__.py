"""Related code: the uses of what a change edits or removes, and the definitions of what it newly calls."""
