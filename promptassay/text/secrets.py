"""Keeps credentials out of requests and reports."""

import re

_SECRET = re.compile(
    r"""(?P<a_private_key>-----BEGIN\ [A-Z\ ]*PRIVATE\ KEY-----(?:\s|\\[rn])+[A-Za-z0-9+/]{20})
      | (?:(?<![A-Za-z0-9])|(?<=\\[nrt]))
        (?: (?P<an_API_key>sk-(?=[\w-]*\d)(?=[\w-]*[A-Z])[\w-]{32,}
                |AIza[\w-]{35}|gsk_\w{48,}|hf_[A-Za-z]{34})
            | (?P<an_AWS_key>(?:AKIA|ASIA)[A-Z0-9]{16}\b)
            | (?P<a_GitHub_token>gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,})
            | (?P<a_Slack_token>xox[baprs]-\d[A-Za-z0-9-]{20,})
            | (?P<a_Stripe_key>[sr]k_live_[A-Za-z0-9]{24,}) )""",
    re.X | re.ASCII,
)
_PLACEHOLDER = re.compile(r"example|x{6}|your", re.I)


def find_secret(text: str, own_key: str | None = None) -> str | None:
    """What kind of secret the text holds, if any. Never the secret itself."""
    if own_key and len(own_key) >= 16 and own_key in text:
        return "your API key"
    real = (found for found in _SECRET.finditer(text) if not _PLACEHOLDER.search(found[0]))
    return next((str(found.lastgroup).replace("_", " ") for found in real), None)


def masked(text: str) -> str:
    """As `redacted`, with every column in its place."""
    return _SECRET.sub(
        lambda found: found[0] if _PLACEHOLDER.search(found[0]) else "*" * len(found[0]), text
    )


def redacted(text: str) -> str:
    return _SECRET.sub(
        lambda found: found[0] if _PLACEHOLDER.search(found[0]) else "[secret]", text
    )
