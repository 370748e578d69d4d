"""Findings that are computed, with no model."""
