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


def is_secret(path: str, content: bytes = b"") -> bool:
    """Whether a whole file is an environment file or a private key."""
    name = path[path.rfind("/") + 1 :].lower()
    if name in _SECRET_NAMES or name.endswith(_KEY_ENDINGS) or (name.startswith(".env.") and name != ".env.example"):
        return True
    if b"PRIVATE KEY" not in content:
        return False
    return name.endswith(".pem") or bool(re.match(_KEY_BEGINS.encode(), content.lstrip()))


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
