"""Forges for the tests of `--post`: a real Gitea, and stubs of GitHub and GitLab."""
