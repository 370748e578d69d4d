"""JSON as editors let people write it."""

import re

JSON_STRING = r'"(?:[^"\\\n]|\\.)*+"'


def strict_json(text: str) -> str:
    """JSON without the comments and trailing commas that editors allow. Lines keep their numbers."""
    text = re.sub(
        rf"({JSON_STRING})|//.*|/\*(?s:.*?)(?:\*/|\Z)", lambda found: found[1] or "\n" * found[0].count("\n"), text
    )
    return re.sub(rf"({JSON_STRING})|,(?=\s*[\]}}])", lambda found: found[1] or "", text)
