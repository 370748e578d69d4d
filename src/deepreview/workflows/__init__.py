"""Workflows: the stack of each conversation, and the quality gate of a step."""
