"""Measures reviewers on changes whose faults are known."""
