"""Credentials, and what only looks like one."""

import string

import pytest

from promptassay.text.secrets import find_secret, masked, redacted
from tests.support.rules import expect, header, problems, token
from tests.support.texts import unmark

KNOWN = [
    *(prefix + token(40) for prefix in ("sk-proj-", "ghp_", "glpat-", "npm_", "xai-", "whsec_")),
    "sk-" + token(32, "0123456789abcdef"),
    "AKIA" + token(16, string.ascii_uppercase),
    f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{token(64)}\n{token(9)}=\n-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize("key", KNOWN, ids=range(len(KNOWN)))
def test_a_well_known_key(key):
    expect("secret", f"👋 {{{{! use «{key}» }}}}", "a.prompt")
    assert (redacted(f"é {key}."), masked(f"é {key}.")) == ("é [secret].", f"é {'*' * len(key)}.")


@pytest.mark.parametrize(
    "text",
    [
        header(f"apiKey: «{token(32, '0123456789abcdef')}»"),
        f'Send "client_secret": "«{token(30)}»".',
        f"The access token is «{token(28)}».",
        f"postgres://app:«{token(11)}7»@db.internal/orders",
        f"password = «{token(9)}7!»",
        f"Sign in with password `«{token(9)}7!»`.",
        f"«eyJ{token(20)}.eyJ{token(30)}.{token(43)}»",
    ],
    ids=range(7),
)
def test_a_likely_secret_is_reported_but_blocks_nothing(text):
    expect("secret", text, severity="warning")
    text, span = unmark(text)
    assert span.of(text) not in problems("secret", text, "a.md")[0].message
    assert not find_secret(text)


@pytest.mark.parametrize(
    "text",
    [
        "api_key: ${env:OPENAI_API_KEY}, token = process.env.GITHUB_TOKEN_V2",
        "Bearer YOUR_TOKEN_GOES_HERE_123, sk-" + "x" * 40,
        "postgres://user:password@db.internal/a and redis://a:dev1234@localhost",
        "key: getOrCreateSessionStorageKey, password: TestPass123",
        f"public key: {token(40)}, commit {token(40, '0123456789abcdef')}",
    ],
    ids=range(5),
)
def test_what_only_looks_like_a_secret(text):
    expect("secret", text)
