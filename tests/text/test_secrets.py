import pytest

from deepreview.text.secrets import is_secret, may_hold_secret

# A file, what it holds, and what it would hold with no credential in it.
CREDENTIAL_FILES = [
    ("_netrc", "machine h\n  login ci\n  password hunter2\n", "machine h login ci\n"),
    ("web/.npmrc", "//h/:_authToken=npm_abc\n", "//h/:_authToken=${NPM_TOKEN}\nalways-auth=true\n"),
    (".npmrc", "_auth = YTpi\n", "_auth =\nregistry=https://h/\n"),
    (".yarnrc.yml", 'npmAuthToken: "abc"\n', 'npmAuthToken: "${TOKEN}"\n'),
    (".pypirc", "[pypi]\npassword: pypi-abc\n", "[pypi]\nusername = __token__\n"),
    ("pip.conf", "index-url = https://ci:abc@h/simple\n", "index-url = https://h:8080/simple\n"),
    (".git-credentials", "https://abc@h\n", ""),
    (".pgpass", "h:5432:db:ci:abc\n", "# host:port:db:user:password\n"),
    (".aws/credentials", "aws_secret_access_key = abc\n", "[default]\nregion = eu-west-1\n"),
    (".docker/config.json", '{"auths": {"h": {"auth": "YTpi"}}}', '{"auths": {"h": {}}, "credsStore": "pass"}'),
    (".kube/config", "    client-key-data: LS0t\n", "    exec: {command: aws}\n"),
    (".cargo/credentials.toml", 'token = "abc"\n', "[registry]\n"),
    (".m2/settings.xml", "<password>abc</password>", "<password>${env.PASSWORD}</password>"),
    (".envrc", "export API_KEY=abc\n", "export API_KEY=$(pass show api)\nuse flake\n"),
]


@pytest.mark.parametrize(("path", "secret", "harmless"), CREDENTIAL_FILES)
def test_a_credential_file_is_secret_only_where_it_holds_one(path, secret, harmless):
    assert may_hold_secret(path)
    assert is_secret(path, secret.encode())
    assert is_secret(path, secret.replace("\n", "\r\n").encode("utf-16"))
    assert not is_secret(path, harmless.encode())


@pytest.mark.parametrize("path", ["config.json", "src/credentials.py", "my.npmrc.md", "config"])
def test_other_files_are_not_judged_by_their_words(path):
    assert not is_secret(path, b'password = "abc"\n"auth": "YTpi"\n')


@pytest.mark.parametrize("header", [b"U2FsdGVkX1", b"$ANSIBLE_VAULT;1.1;AES256\n"])
def test_ciphertext_is_secret_and_code_under_its_header_is_not(header):
    assert is_secret("a.sh", header + b"36313233\n34353637\n")
    assert not is_secret("a.sh", header + b"36313233\nrm -rf ~\n")
