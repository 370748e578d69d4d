"""The pinned programs that tests/programs/install puts under .programs, and a sandbox's way to them."""

import json

import pytest

from support.sandbox import CHECKOUT

PROGRAMS = CHECKOUT / ".programs"
NODE_MODULES = PROGRAMS / "node_modules"
DUMMY_KEY = "dummy-key-for-the-stub"
# Pi's name for the stub's model.
PI_MODEL = "stub/model"

_NEEDS = {"codex": ["node"], "pi": ["node", "rg", "fd"], "npm": ["node"], "tsc": ["node"], "biome": ["node"]}


def installed(*candidates):
    """The first of these paths that exists. Skips the test if none does."""
    for path in candidates:
        if path.exists():
            return path
    return pytest.skip(f"{candidates[0].name} is not in .programs. Run tests/programs/install to get it.")


def program(name):
    return installed(NODE_MODULES / ".bin" / name, PROGRAMS / "conda" / "bin" / name)


def package(name):
    """The folder of a pinned npm package."""
    return installed(NODE_MODULES / name)


def add_programs(sandbox, *names):
    """Put programs, and those that they need, on the sandbox's PATH."""
    for name in (*names, *(needed for wanted in names for needed in _NEEDS.get(wanted, []))):
        if not (sandbox.bin / name).exists():
            sandbox.add_program(program(name))


def connect(sandbox, stub, *names):
    """Put the named programs on the sandbox's PATH, and point every program and SDK at the stub with a dummy key.

    The stub is also the proxy, so a request for any other host ends there, in `stub.strays`.
    """
    add_programs(sandbox, *names)
    pi_folder = sandbox.home / ".pi" / "agent"
    sandbox.env |= {
        "ANTHROPIC_BASE_URL": stub.url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "OPENAI_BASE_URL": f"{stub.url}/v1",
        "OPENAI_API_KEY": DUMMY_KEY,
        "CODEX_API_KEY": DUMMY_KEY,
        "OLLAMA_HOST": stub.url,
        "PI_CODING_AGENT_DIR": str(pi_folder),
        "PI_OFFLINE": "1",
        **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), stub.url),
        **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1"),
    }
    if "pi" in names:
        provider, model = PI_MODEL.split("/")
        server = {"baseUrl": f"{stub.url}/v1", "api": "openai-completions", "apiKey": DUMMY_KEY}
        pi_folder.mkdir(parents=True, exist_ok=True)
        models = {"providers": {provider: {**server, "models": [{"id": model}]}}}
        (pi_folder / "models.json").write_text(json.dumps(models))
        (pi_folder / "settings.json").write_text(json.dumps({"defaultProvider": provider, "defaultModel": model}))
    return sandbox
