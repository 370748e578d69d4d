"""The scripts of a single-file component: Vue, Svelte or Astro."""

import re
from typing import NamedTuple

ENDINGS = ("vue", "svelte", "astro")

_ATTRIBUTES = r"""(?:"[^"]*+"|'[^']*+'|[^>"'])*+"""
# A script starts a line or follows another tag. Anywhere else it is text, as in an attribute's value.
_SCRIPT = (
    rf"(?ms)<!--.*?(?:-->|\Z)|(?:^|(?<=>))[ \t]*+<script(?=[\s>])(?P<attributes>{_ATTRIBUTES})>"
    r"(?:(?<=/>)|(?P<code>.*?)(?:</script\s*>|\Z))"
)
_FRONT_MATTER = r"(?s)\s*---(?P<code>.*?)\n---"
_SCRIPT_TYPES = ("module", "text/javascript", "text/babel", "text/typescript", "application/javascript")
_READABLE = ("js", "jsx", "ts", "tsx", "javascript", "typescript")


class Scripts(NamedTuple):
    """`code` has each script on the lines where it stands. `markup` is the rest, which may use what they import."""

    code: str
    markup: str
    trouble: str = ""


def scripts_of(component: str, ending: str) -> Scripts:
    code, markup, trouble = "", "", ""
    end = 0
    front_matter = re.match(_FRONT_MATTER, component) if ending == "astro" else None
    if front_matter:
        code, end = "\n" * component.count("\n", 0, front_matter.start("code")), front_matter.end("code")
        code += front_matter["code"] + "\n;"
        end += 1
    for script in re.compile(_SCRIPT).finditer(component, end):
        attributes = script["attributes"]
        if attributes is None or _attribute(attributes, "type") not in ("", *_SCRIPT_TYPES):
            continue
        if (language := _attribute(attributes, "lang")) not in ("", *_READABLE):
            trouble = f"its script is in {language}, whose imports cannot be read"
            continue
        markup += component[end : script.start()]
        code += "\n" * component.count("\n", end, script.end("attributes"))
        if source := _attribute(attributes, "src"):
            code += f";import {source!r};"
        code += (script["code"] or "") + ";"
        end = script.end("code") if script["code"] else script.end("attributes")
    return Scripts(code, markup + component[end:], trouble)


def _attribute(attributes: str, name: str) -> str:
    found = re.search(rf"""\s{name}\s*=\s*["']?([^\s"'>]*)""", attributes)
    return found[1] if found else ""
