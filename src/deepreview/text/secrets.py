"""What goes into no prompt and no log."""

import os
import re

_SECRET_NAMES = {".env", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk"}
_KEY_ENDINGS = (".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore")
_KEY_BEGINS = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# A header with no footer covers only the key-like lines after it, so that it cannot be used to hide code.
_KEY_BLOCK = rf"(?s)({_KEY_BEGINS})((?:(?!-----).){{0,20000}}+(?=-----END )|(?:\s+[A-Za-z0-9+/=]{{16,}})*)"
_LONG_RUN = r"(?<!\\)[A-Za-z0-9+/=]{40,}"
_SHORT_RUN = r"""(?m)(?:(?<=\\n)|(?<=["']))[A-Za-z0-9+/=]+(?=\\n)|^[ \t]*[\w+/]+=*(?=\r?$)"""

# A value that is written out, and is not a reference to a variable such as ${TOKEN}, %TOKEN% or <token>.
_VALUE = r"""[ \t]*["']?(?![$%<{]|(?:null|true|false)\b)[^\s"',]"""
_KEY = r"passw(?:or)?d|token|secret|_auth|authident|(?:api|access|private|secret)[_-]?key"
_SETTING = rf"""(?i)(?:{_KEY})["']?[ \t]*[=:]{_VALUE}"""
_IN_URL = r"://[^/\s:@]*:(?![$%<{])[^/\s@]+@"
_ANY = rf"{_SETTING}|{_IN_URL}"
# The usual credential files, by the end of their path, each with what a credential looks like in it.
_CREDENTIAL_FILES = {
    **dict.fromkeys((".netrc", "_netrc", ".authinfo"), rf"(?i)\bpassword\s+{_VALUE}"),
    **dict.fromkeys((".git-credentials", "git/credentials"), r"://[^/\s]+@"),
    **dict.fromkeys((".pgpass", "pgpass.conf", ".htpasswd"), r"(?m)^[^#\n]*:[^\s:]"),
    **dict.fromkeys((".vault-token", ".vault_pass", ".vault_pass.txt", ".vault-password"), r"\S"),
    **dict.fromkeys((".dockercfg", ".docker/config.json", ".dockerconfigjson"), rf'{_ANY}|"auth"\s*:{_VALUE}'),
    **dict.fromkeys((".kube/config", "kubeconfig", "kubeconfig.yaml"), rf"{_ANY}|client-key-data:{_VALUE}"),
    **dict.fromkeys((".m2/settings.xml", "nuget.config"), r'(?i)<password>\s*[^\s<$]|password"\s+value="[^"%$]'),
    ".yarnrc": rf"""{_ANY}|_auth(?:token)?["']?[ \t]{_VALUE}""",
    **dict.fromkeys(("credentials.tfrc.json", ".terraformrc", "credentials.toml", "credentials.json"), _ANY),
    **dict.fromkeys((".npmrc", ".yarnrc.yml", ".pypirc", "pip.conf", "pip.ini", "auth.json", "auth.toml"), _ANY),
    **dict.fromkeys(("credentials", ".credentials.json", "application_default_credentials.json"), _ANY),
    **dict.fromkeys((".aws/config", ".s3cfg", ".boto", ".my.cnf", "gh/hosts.yml", "rclone.conf"), _ANY),
    **dict.fromkeys((".envrc", ".dev.vars", ".streamlit/secrets.toml", ".gradle/gradle.properties"), _ANY),
    **dict.fromkeys(("terraform.tfstate", "terraform.tfstate.backup"), _ANY),
}
_CREDENTIAL_NAMES = {ending.rpartition("/")[2] for ending in _CREDENTIAL_FILES}
# Files that may be a key without a key's name.
_MAYBE_KEYS = ("", ".pem", ".asc", ".txt")
# OpenSSL (which transcrypt uses), Ansible Vault, Strongbox, age and PGP, when they write ciphertext as text.
_ARMOUR_STARTS = (b"U2FsdGVk", b"$ANSIBLE_VAULT;", b"# STRONGBOX ", b"-----BEGIN AGE ", b"-----BEGIN PGP MESSAGE")
_ARMOUR_LINE = rb"(?:\$ANSIBLE_VAULT[\w;.-]*|# STRONGBOX .*+|-----[A-Z ]+-----)?"
_ARMOURED = _ARMOUR_LINE + rb"[A-Za-z0-9+/=\r\n]++" + _ARMOUR_LINE + rb"\s*"


def is_secret(path: str, content: bytes = b"") -> bool:
    """Whether a whole file is an environment file, a private key, a credential file that holds one, or encrypted.

    Only `Tree.holds_secrets` also knows the files that git has decrypted.
    """
    name = path[path.rfind("/") + 1 :].lower()
    if name in _SECRET_NAMES or name.endswith(_KEY_ENDINGS) or (name.startswith(".env.") and name != ".env.example"):
        return True
    if is_ciphertext(content) or (name in _CREDENTIAL_NAMES and _holds_credential(path, content)):
        return True
    if b"PRIVATE KEY" not in content:
        return False
    return name.endswith(".pem") or bool(re.match(_KEY_BEGINS.encode(), content.lstrip()))


def may_hold_secret(path: str) -> bool:
    """Whether a file is worth opening for `is_secret`, since only its content can tell."""
    name = path[path.rfind("/") + 1 :].lower()
    return name in _CREDENTIAL_NAMES or os.path.splitext(name)[1] in _MAYBE_KEYS


def _holds_credential(path: str, content: bytes) -> bool:
    rooted = f"/{path.lower()}"
    patterns = [pattern for ending, pattern in _CREDENTIAL_FILES.items() if rooted.endswith(f"/{ending}")]
    # Without its NULs, a file in UTF-16 reads as any other.
    return any(re.search(pattern.encode(), content.replace(b"\0", b"")) for pattern in patterns)


def is_ciphertext(content: bytes) -> bool:
    """Whether a file is wholly as an encrypting program wrote it. A header above code does not count."""
    if content.startswith(b"\0GITCRYPT\0"):
        return True
    return content.startswith(_ARMOUR_STARTS) and bool(re.fullmatch(_ARMOURED, content))


def without_keys(text: str) -> str:
    """Text with the body of each embedded private key blanked. Line numbers and the code around it stay."""
    if "PRIVATE KEY" not in text:
        return text
    return re.sub(_KEY_BLOCK, lambda block: block[1] + _blanked(block[2]), text)


def _blanked(body: str) -> str:
    """Where there are calls between the markers it is code, and only what could be a key's full line goes."""
    return re.sub(_LONG_RUN if "(" in body else f"{_SHORT_RUN}|{_LONG_RUN}", "[key withheld]", body)


def without_credentials(text: str) -> str:
    """Text with the value of each credential in our environment, and each password in a URL, hidden."""
    for name, value in os.environ.items():
        if len(value) >= 8 and re.search("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", name.upper()):
            text = text.replace(value, f"[{name} hidden]")
    return re.sub(r"(?<=://)[^/\s:@]{1,200}:[^/\s@]{1,400}(?=@)", "[hidden]", text)
