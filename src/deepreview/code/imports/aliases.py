"""The import aliases that a framework builds in, and the plain ones of a bundler's config.

A config is a program, and is never run: only aliases that it spells out as literal paths are read.
"""

import re
from collections.abc import Callable, Collection

from deepreview.code.imports.facts import joined
from deepreview.code.lexicon import lexicon_of
from deepreview.system.tree import Tree

CONFIG_ENDINGS = tuple(f".config.{ending}" for ending in ("js", "ts", "mjs", "mts", "cjs"))

_TOOLS = ("vite", "webpack", "rspack", "svelte", "nuxt", "astro", "vue", "craco", "babel")
# For each package, the aliases that a project gets by depending on it.
_BUILT_IN = {
    "@sveltejs/kit": {"$lib": "src/lib"},
    "@vue/cli-service": {"@": "src"},
    "@docusaurus/core": {"@site": "."},
    "@solidjs/start": {"~": "src"},
    "umi": {"@": "src"},
    "@umijs/max": {"@": "src"},
    "parcel": {"~": "."},
    "quasar": {"src": "src", "app": "."}
    | {name: f"src/{name}" for name in ("components", "layouts", "pages", "boot", "stores")},
}
_QUOTED = r"""["'`]([^"'`\n$]*+)["'`]"""
# As "./src", resolve(__dirname, "src") and fileURLToPath(new URL("./src", import.meta.url)).
_PATH = rf"(?P<calls>(?:(?:new )?[\w.]++\(\s*+){{0,3}})(?:[\w.]++(?:\(\))?,\s*+)?(?P<parts>(?:{_QUOTED}(?:,\s*+)?)++)"
_KEYED = rf"""["']?(?P<name>[\w@~$#/*-]++)["']?\s*+:\s*+{_PATH}(?!\s*:)"""
_LISTED = rf"""find:\s*+["'](?P<name>[^"'\n]++)["'],\s*+replacement:\s*+{_PATH}"""
_ALIAS_BLOCK = r"\balias\s*[:=]\s*(?:\{([^{}]*+)\}|\[([^\[\]]*+)\])"


def aliases_of(tree: Tree, home: str, dependencies: Collection[str], text_of: Callable[[str], str]) -> dict[str, str]:
    """What each alias of the package in the folder `home` stands for, as a path from the project's root."""
    configs = {}
    for tool in _TOOLS:
        for ending in CONFIG_ENDINGS:
            if (path := joined(home, tool + ending)) in tree:
                configs[tool] = _without_comments(text_of(path))
    aliases = {"/": "."} if "vite" in configs else {}
    for package, built_in in _BUILT_IN.items():
        if package in dependencies:
            aliases |= built_in
    if "svelte" in configs:
        aliases["$lib"] = _setting(configs["svelte"], r"files\s*:\s*\{[^{}]*?\blib") or "src/lib"
    if "nuxt" in configs or "nuxt" in dependencies:
        aliases |= _nuxt(tree, home, configs.get("nuxt", ""))
    for config in configs.values():
        aliases |= _spelled_out(config)
    return {name: joined(home, place.lstrip("/")) for name, place in aliases.items()}


def expanded(aliases: dict[str, str], specifier: str) -> str | None:
    """The specifier with its longest alias replaced."""
    for name in sorted(aliases, key=len, reverse=True):
        if specifier == name or specifier.startswith(name.rstrip("/") + "/"):
            return joined(aliases[name], specifier.removeprefix(name).lstrip("/"))
    return None


def _nuxt(tree: Tree, home: str, config: str) -> dict[str, str]:
    """Nuxt 4 keeps the sources in `app/`. Nuxt 3 may have that folder too, for a few special files."""
    app = joined(home, "app")
    in_app = [path for path in tree.under(app) if not re.match(r"/(router\.options|spa-loading)", path[len(app) :])]
    sources = _setting(config, "srcDir") or ("app" if in_app else ".")
    return {"~": sources, "@": sources, "~~": ".", "@@": ".", "#shared": "shared", "#server": "server"}


def _spelled_out(config: str) -> dict[str, str]:
    aliases = {}
    for keyed, listed in re.findall(_ALIAS_BLOCK, config):
        for entry in re.finditer(_KEYED if keyed else _LISTED, keyed or listed):
            place = "/".join(re.findall(_QUOTED, entry["parts"]))
            # A bare word swaps one package for another.
            if entry["calls"] or place.startswith((".", "/", "src")):
                aliases[entry["name"].removesuffix("/*").removesuffix("$")] = place.removesuffix("/*")
    return aliases


def _setting(config: str, key: str) -> str:
    found = re.search(rf"\b{key}\s*:\s*{_QUOTED}", config)
    return found[1] if found else ""


def _without_comments(config: str) -> str:
    comment, string, _ = lexicon_of("JavaScript")
    return re.sub(f"({string})|{comment}", lambda found: found[1] or "", config)
