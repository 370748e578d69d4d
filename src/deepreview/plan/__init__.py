"""From a change and its rules to tasks and prompts."""
