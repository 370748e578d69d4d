"""The shared types and the plumbing. Imports nothing else of ours."""
