"""The engine's side of the Claude Code plugin. A hook takes one of its events, and returns its reply."""
