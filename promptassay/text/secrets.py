"""Keeps credentials out of requests and reports."""

import re
from collections.abc import Callable, Iterator

from promptassay.text.patterns import lazy
from promptassay.text.spans import Edit, Span, apply

SHORTEST_KEY = 16
"""A shorter one is a placeholder, such as `ollama`."""
_GAP = r"(?:\s|\\[rn])"
_PRIVATE_KEY = lazy(
    rf"-----BEGIN [A-Z ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----"
    rf"(?:{_GAP}++(?:Proc-Type|DEK-Info|Version): [^\r\n\\]{{1,80}})*+"
    rf"(?:{_GAP}++[A-Za-z0-9+/=]{{20,}}+)++"
    rf"(?:(?:{_GAP}++[A-Za-z0-9+/=]++){{0,2}}{_GAP}*+-----END [A-Z ]{{1,40}}-----)?"
)
_TOKEN = lazy(
    r"""(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))
        (?: (?P<an_API_key>sk-(?=[\w-]{0,80}\d)(?=[\w-]{0,80}[A-Z])[\w-]{32,}
                |sk-(?:or-v1-)?[0-9a-f]{32,}|AIza[\w-]{35}|gsk_\w{48,}|hf_[A-Za-z0-9]{34,}
                |(?:xai|pplx)-[A-Za-z0-9]{40,}|r8_[A-Za-z0-9]{37}|nvapi-[\w-]{60,}
                |lsv2_(?:pt|sk)_[0-9a-f]{32}_[0-9a-f]{10}|SG\.[\w-]{22}\.[\w-]{43})
            | (?P<an_AWS_key>(?:AKIA|ASIA)[A-Z0-9]{16}\b)
            | (?P<an_Azure_key>(?<=AccountKey=)[A-Za-z0-9+/]{86}==)
            | (?P<a_Google_credential>GOCSPX-[\w-]{28}|ya29\.[\w-]{50,})
            | (?P<a_GitHub_token>gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,})
            | (?P<a_GitLab_token>glpat-(?=[\w-]{0,40}[A-Z\d])[\w-]{20,})
            | (?P<a_registry_token>npm_[A-Za-z0-9]{36,}|pypi-AgE[\w-]{50,}|dckr_pat_[\w-]{27,})
            | (?P<an_access_token>do[opr]_v1_[0-9a-f]{64}|shp(?:at|ss)_[0-9a-f]{32})
            | (?P<a_Slack_token>(?:xox[baprs]|xapp)-\d[A-Za-z0-9-]{20,})
            | (?P<a_Slack_webhook>(?<=hooks\.slack\.com/services/)T\w{8,12}/B\w{8,12}/\w{24})
            | (?P<a_Stripe_key>[sr]k_live_[A-Za-z0-9]{24,}|whsec_[A-Za-z0-9]{32,}) )""",
    re.X | re.ASCII,
)
_PLACEHOLDER = lazy(r"example|x{6}|your", re.I)

# Every token is a long word. Finding those first is many times faster than trying every offset.
_SHAPES = bytes(b"w "[not re.match(rb"[\w.+/=-]", bytes([code]))] for code in range(256))
_LONG_WORD = re.compile(b"w" * 20 + b"+")


def known_secrets(text: str) -> Iterator[tuple[str, Span]]:
    """The kind and place of each credential that its format gives away."""
    done = 0
    for key in _PRIVATE_KEY.finditer(text):
        if not _PLACEHOLDER.search(key[0], 0, 80):
            yield from _tokens(text, done, key.start())
            yield "a private key", Span(*key.span())
            done = key.end()
    yield from _tokens(text, done, len(text))


def find_secret(text: str, own_key: str | None = None) -> str | None:
    """What kind of secret the text holds, if any. Never the secret itself."""
    if own_key and len(own_key) >= SHORTEST_KEY and own_key in text:
        return "your API key"
    return next((kind for kind, _ in known_secrets(text)), None)


def masked(text: str) -> str:
    """As `redacted`, with every column in its place."""
    return _replaced(text, lambda span: "*" * (span.end - span.start))


def redacted(text: str) -> str:
    return _replaced(text, lambda _: "[secret]")


def _replaced(text: str, stand_in: Callable[[Span], str]) -> str:
    return apply(text, [Edit(span, stand_in(span)) for _, span in known_secrets(text)])


def _tokens(text: str, start: int, end: int) -> Iterator[tuple[str, Span]]:
    shapes = text[start:end].encode("ascii", "replace").translate(_SHAPES)
    for word in _LONG_WORD.finditer(shapes):
        for token in _TOKEN.finditer(text, start + word.start(), start + word.end()):
            if not _PLACEHOLDER.search(token[0]):
                yield str(token.lastgroup).replace("_", " "), Span(*token.span())
