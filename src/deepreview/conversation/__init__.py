"""What Claude Code and Pi share: whose work a file holds, the stop hook, dismissing, and how a host says things."""
