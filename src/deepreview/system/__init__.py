"""Git, child processes and files."""
