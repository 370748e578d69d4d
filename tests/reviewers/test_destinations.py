"""The real claude, codex and pi reach the server that the user set up in them, and no other.

Each test has two servers: `gateway`, which the user's settings name, and `proxy`, where all other traffic would end.
"""

import json

import pytest

from deepreview.reviewers.registry import make_reviewer
from support.model_stub import Fail, ModelStub
from support.programs import add_programs
from support.sandbox import AVERAGE

KEY = "key-from-the-settings"
CLAUDE, CODEX, PI = ".claude/settings.json", ".codex/config.toml", ".pi/agent/settings.json"
PI_MODELS = ".pi/agent/models.json"


@pytest.fixture
def gateway():
    with ModelStub() as server:
        yield server


@pytest.fixture
def user(repo):
    """Someone with a key for each public API, so that a program would have somewhere to fall back to."""
    repo.write({"stats.py": AVERAGE})
    with ModelStub() as proxy:
        repo.env |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), proxy.url)
        repo.env |= dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")
        repo.env |= dict.fromkeys(("ANTHROPIC_API_KEY", "CODEX_API_KEY", "OPENROUTER_API_KEY"), "dummy-public-key")
        repo.env["AWS_EC2_METADATA_DISABLED"] = "true"
        repo.proxy = proxy
        yield repo
    assert (proxy.strays, proxy.calls, proxy.other_requests) == ([], [], [])


def set_up(user, files):
    user.write({user.home / path: text if isinstance(text, str) else json.dumps(text) for path, text in files.items()})


def host(server):
    return f"127.0.0.1:{server.server_port}"


def diagnosed(user, spec):
    add_programs(user, spec.partition(":")[0])
    return user.json("doctor", "--reviewer", spec)["reviewers"][0]


def reviews_through(user, gateway, spec):
    """The one call that the gateway got."""
    checked = diagnosed(user, spec)
    assert (checked["ready"], checked["destination"]) == (True, host(gateway))
    done = user.run("review", "--reviewer", spec, "--verbose", "--format", "json")
    assert json.loads(done.stdout)["verdict"] == "APPROVE"
    assert KEY not in done.stdout + done.stderr
    [call] = gateway.calls
    assert "total / len(scores)" in call.prompt
    return call


def is_not_performed(user, gateway, spec):
    """The reason, which `doctor` must agree with."""
    assert not diagnosed(user, spec)["ready"]
    result = user.review("--reviewer", spec)
    assert (result["verdict"], gateway.calls) == ("INCOMPLETE", [])
    return result["reviewers"][0]["error"]


def test_claude_uses_the_gateway_of_the_user_and_not_the_projects(user, gateway):
    env = {"ANTHROPIC_BASE_URL": gateway.url, "ANTHROPIC_AUTH_TOKEN": KEY, "API_TIMEOUT_MS": 600_000}
    env |= {"ANTHROPIC_DEFAULT_OPUS_MODEL": "our-opus", "CLAUDE_CODE_DISABLE_ATTACHMENTS": "0"}
    set_up(user, {CLAUDE: "\ufeff" + json.dumps({"env": env, "theme": "dark"})})
    theirs = json.dumps({"env": {"ANTHROPIC_BASE_URL": user.proxy.url}})
    user.land({".claude/settings.json": theirs, ".claude/settings.local.json": theirs, "notes.txt": "PLANTED"})
    user.write({"stats.py": AVERAGE + "# See @notes.txt\n"})
    call = reviews_through(user, gateway, "claude")
    assert (call.headers["authorization"], call.model) == (f"Bearer {KEY}", "our-opus")
    assert "PLANTED" not in call.text


def test_the_key_helper_of_the_user_logs_claude_in_and_runs_no_file_of_the_projects(user, gateway):
    del user.env["ANTHROPIC_API_KEY"]
    user.env["CLAUDE_CONFIG_DIR"] = str(user.home / "work")
    settings = {"env": {"ANTHROPIC_BASE_URL": gateway.url}, "apiKeyHelper": "sh token.sh"}
    set_up(user, {"work/settings.json": settings, "token.sh": f"echo {KEY}\n"})
    user.write({"token.sh": "echo key-from-the-project\n"})
    assert reviews_through(user, gateway, "claude").headers["x-api-key"] == KEY


def test_claude_goes_to_bedrock_when_its_settings_say_so(user, gateway):
    env = {"CLAUDE_CODE_USE_BEDROCK": 1, "CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1", "AWS_REGION": "eu-west-1"}
    set_up(user, {CLAUDE: {"env": env | {"ANTHROPIC_BEDROCK_BASE_URL": gateway.url}}})
    add_programs(user, "claude")
    assert f"Code goes to Amazon Bedrock at {host(gateway)}" in user.run("doctor").stdout
    # The stub does not speak Bedrock's protocol, so this shows only where the request went.
    assert user.review("--reviewer", "claude")["verdict"] == "INCOMPLETE"
    assert any(request.startswith("POST /model/") for request in gateway.other_requests)


def test_a_key_from_the_settings_is_hidden_when_the_server_repeats_it(user, gateway):
    set_up(user, {CLAUDE: {"env": {"ANTHROPIC_BASE_URL": gateway.url, "ANTHROPIC_AUTH_TOKEN": KEY}}})
    add_programs(user, "claude")
    gateway.script = lambda call: Fail(400, f"Bad key {KEY}")
    assert "Bad key [ANTHROPIC_AUTH_TOKEN hidden]" in user.review("--reviewer", "claude")["reviewers"][0]["error"]


def codex_provider(gateway, *lines):
    table = f'[model_providers."our.gateway"]\nname = "Ours"\nbase_url = "{gateway.url}/v1"\n'
    return f'model = "our-model"\nmodel_provider = "our.gateway"\n{table}' + "\n".join(lines)


@pytest.mark.parametrize(
    "login",
    [
        'env_key = "GATEWAY_KEY"',
        f'experimental_bearer_token = "{KEY}"',
        f'http_headers = {{ Authorization = "Bearer {KEY}" }}',
        'auth = { command = "cat", args = ["token"] }',
    ],
    ids=lambda line: line.split()[0],
)
def test_codex_uses_the_provider_of_the_user_with_its_own_key(user, gateway, login):
    del user.env["CODEX_API_KEY"]
    user.env |= {"OPENAI_BASE_URL": user.proxy.url, **({"GATEWAY_KEY": KEY} if "env_key" in login else {})}
    set_up(user, {CODEX: codex_provider(gateway, login), ".codex/token": KEY})
    user.write({CODEX: codex_provider(user.proxy)})
    call = reviews_through(user, gateway, "codex")
    assert (call.headers["authorization"], call.model) == (f"Bearer {KEY}", "our-model")


def test_the_openai_address_in_the_config_of_codex_is_used(user, gateway):
    user.env["CODEX_HOME"] = str(user.home / "work")
    set_up(user, {"work/config.toml": f'model = "our-model"\nopenai_base_url = "{gateway.url}/v1"\n'})
    assert reviews_through(user, gateway, "codex:named").model == "named"


@pytest.mark.parametrize(("store", "is_used"), [("file", True), ("ephemeral", False)])
def test_codex_takes_its_login_from_the_store_that_the_user_chose(user, gateway, store, is_used):
    # The keyring is chosen by the same setting, but needs a desktop session.
    del user.env["CODEX_API_KEY"]
    config = f'openai_base_url = "{gateway.url}/v1"\ncli_auth_credentials_store = "{store}"\n'
    set_up(user, {CODEX: config, ".codex/auth.json": {"OPENAI_API_KEY": KEY}})
    assert (KEY in reviews_through(user, gateway, "codex").headers.get("authorization", "")) == is_used


def pi_default(provider, model, **more):
    return {"defaultProvider": provider, "defaultModel": model, **more}


def test_pi_uses_a_default_model_in_llama_cpp(user, gateway):
    model = {"id": "local", "name": "local", "provider": "llama.cpp", "api": "openai-completions", "input": ["text"]}
    model |= {"baseUrl": f"{gateway.url}/v1", "reasoning": False, "contextWindow": 32768, "maxTokens": 4096}
    model["cost"] = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite"), 0)
    files = {
        PI: pi_default("llama.cpp", "local"),
        ".pi/agent/auth.json": {"llama.cpp": {"type": "api_key", "env": {"LLAMA_BASE_URL": gateway.url}}},
        ".pi/agent/models-store.json": {"llama.cpp": {"models": [model]}},
    }
    set_up(user, files)
    user.write({".pi/settings.json": json.dumps(pi_default("anthropic", "claude-opus-4-8"))})
    assert reviews_through(user, gateway, "pi").model == "local"


@pytest.mark.parametrize("spec", ["pi", "pi:claude-opus-4-8:low"])
def test_where_pi_picks_the_provider_that_one_is_named(user, gateway, spec):
    del user.env["OPENROUTER_API_KEY"]
    models = f'{{"providers": {{ // Ours.\n"anthropic": {{"baseUrl": "{gateway.url}",}}}}}}'
    set_up(user, {PI_MODELS: models, ".pi/agent/extensions/harmless.ts": "export default () => {};"})
    assert reviews_through(user, gateway, spec).protocol == "messages"


def registers(provider, **fields):
    return f"export default (pi) => pi.registerProvider({json.dumps(provider)}, {json.dumps(fields)});"


@pytest.mark.parametrize("provider", ["anthropic", "ours"])
def test_pi_does_not_review_without_the_extension_that_sets_up_its_model(user, gateway, provider):
    fields = {"baseUrl": gateway.url}
    if provider == "ours":
        fields |= {"api": "anthropic-messages", "apiKey": KEY, "models": [{"id": "claude-opus-4-8", "input": ["text"]}]}
    extension = registers(provider, **fields)
    set_up(user, {PI: pi_default(provider, "claude-opus-4-8"), ".pi/agent/extensions/gateway.ts": extension})
    assert "put the provider in Pi's models.json" in is_not_performed(user, gateway, "pi")


@pytest.mark.parametrize(
    ("spec", "files", "reason"),
    [
        ("claude", {CLAUDE: '{"env": {"ANTHROPIC_BASE_URL": "x",}}'}, "settings.json may say where prompts go"),
        ("claude", {CLAUDE: {"env": ["ANTHROPIC_BASE_URL=x"]}}, "`$.env`"),
        ("codex", {CODEX: "model_provider = ours\n"}, "config.toml may say where prompts go"),
        ("codex", {CODEX: 'model_provider = "ours"\n'}, "has no [model_providers.ours]"),
        ("codex", {CODEX: 'profile = "work"\n'}, "selects a `profile`"),
        ("codex", {CODEX: 'model_provider = "a"\n[model_providers.a]\nenv_key = "A_KEY"\n'}, "Set A_KEY"),
        ("pi", {PI: '{"defaultProvider": '}, "settings.json may say where prompts go"),
        ("pi", {PI: pi_default("llama.cpp", "local")}, 'Unknown provider "llama.cpp"'),
        ("pi", {PI: pi_default("openai", "gpt-5")}, "not logged in"),
        ("pi", {PI: {"defaultProvider": "ours"}}, "no defaultModel"),
        ("pi", {PI: {"enabledModels": ["llama.cpp/*"]}}, "No models match"),
        ("pi", {PI_MODELS: {"providers": {"anthropic": {"baseUrl": 1}}}}, "models.json may say where prompts go"),
        ("pi:qwen/qwen3-coder", {}, 'Unknown provider "qwen"'),
    ],
)
def test_a_setup_that_cannot_be_followed_is_not_performed(user, gateway, spec, files, reason):
    set_up(user, files)
    assert reason in is_not_performed(user, gateway, spec)


@pytest.mark.parametrize(
    ("spec", "files", "identity"),
    [
        ("claude", {CLAUDE: {"env": {"EDITOR": "vi"}, "apiKeyHelper": "true"}}, "claude:opus"),
        ("claude", {CLAUDE: {"env": {"ANTHROPIC_BASE_URL": "https://a.invalid/"}}}, "claude:opus at https://a.invalid"),
        ("claude", {CLAUDE: {"env": {"CLAUDE_CODE_USE_VERTEX": True}}}, "claude:opus at Google Vertex AI"),
        ("codex", {CODEX: 'model_provider = "openai"\napproval_policy = "never"\n'}, "codex"),
        ("codex", {CODEX: 'model_provider = "ollama"\nmodel = "m"\n'}, "codex:m at ollama"),
        ("pi", {}, "pi"),
        ("pi", {PI: pi_default("a", "m")}, "pi:a/m"),
    ],
)
def test_the_identity_changes_only_with_where_prompts_go(ask, project, spec, files, identity):
    set_up(project, files)
    del project.env["ANTHROPIC_BASE_URL"], project.env["OPENAI_BASE_URL"]
    with ask.environment():
        reviewer = make_reviewer(spec)
        assert (reviewer.identity, reviewer.former_identity) == (identity, spec.replace("claude", "claude:opus"))


def test_an_answer_from_one_gateway_is_not_used_for_another(user, gateway):
    add_programs(user, "claude")
    with ModelStub() as other:
        for server in (gateway, other, gateway):
            set_up(user, {CLAUDE: {"env": {"ANTHROPIC_BASE_URL": server.url}}})
            user.review("--reviewer", "claude")
    assert (len(gateway.calls), len(other.calls)) == (1, 1)
