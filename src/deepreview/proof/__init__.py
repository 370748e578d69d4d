"""Proofs: ask a reviewer for a script that shows a finding, run it in a sandbox, and keep it."""
