"""Syntax: languages, definitions and names. It serves both checks and prompts."""
