"""What a reviewer is shown, through the installed command."""


def general_prompt(repo, *arguments):
    reviewer = repo.reviewer()
    repo.review(reviewer, "--rule", "general", *arguments)
    [prompt] = reviewer.prompts
    return prompt


def related_code(repo, *arguments):
    section = general_prompt(repo, *arguments).partition("\n## Related code\n")[2]
    return section.partition("\n## ")[0]
