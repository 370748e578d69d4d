"""The end of a run: its result, and what it leaves on disk."""
