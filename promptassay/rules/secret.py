import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from promptassay.rules.rule import Context, Hit, ascii_lower, rule
from promptassay.rules.support.nearby import before
from promptassay.text.patterns import lazy
from promptassay.text.secrets import known_secrets
from promptassay.text.spans import Span
from promptassay.text.stretches import line_matches

# These read the file in lower case. Each begins with a literal, which makes it fast.
_GIVEN = r"""[\w-]{0,12}+[ "'`*\\]{0,4}+(?:[:=]>?=?|is\b:?)[ "'`*\\]{0,4}+"""
_KEY = r"(?P<value>[\w+/~.-]{16,300}+=*+)(?![(\w])"
_PASSWORD = r"""(?P<value>[^\s"'`<>{}()\[\]\\,;]{8,100}+)(?![({<\[])"""
_KEYS = [lazy(f"{name}{_GIVEN}{_KEY}") for name in ("key", "token", "secret")]
_AUTHORIZATIONS = [lazy(f"{scheme} {_KEY}") for scheme in ("bearer", "authorization: basic")]
_PASSWORDS = lazy(rf"""pass(?:word|wd|phrase)(?:{_GIVEN}| \**["'`]){_PASSWORD}""")
_IN_URL = lazy(r"://[^\s:/@]{0,64}+:(?P<value>[^\s/@]{6,100}+)@(?P<host>[\w.-]+)")
_JWT = lazy(r"eyJ(?<![\w-]eyJ)[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{20,}+", re.ASCII)

_MADE_UP = lazy(
    r"example|sample|dummy|fake|your|change|replace|placeholder|redacted|secret|passw|p@ss"
    r"|xxxx|\*\*\*|\.\.\.|abcdef|abc123|123456|0000|^[$%{<\[]|^pk_|[{}<>]",
    re.I,
)
_JWT_OF_THE_DOCS = "eyJzdWIiOiIxMjM0NTY3ODkw"
_NOT_SECRET = lazy(
    r"(?:public|publishable|primary|foreign|partition|idempotency|cache|sort|page|next)[ _-]?$"
)
_NAMES_ITS_PLACE = lazy(r"[a-z]+[_-]?(?:id|name|path|file|url|hash|arn)\b")


@rule("secret", "error")
def secret(context: Context) -> Iterator[Hit]:
    """The file holds a credential.

    It goes to the model's provider and to everyone who can read the repository. Keys in a
    well-known format are errors, and a request that holds one is not sent. These are warnings: a
    JSON Web Token, a password in a URL, and a random-looking value after `Bearer` or a name such as
    `api_key`. The header and comments are searched too.

    Flagged, in `deploy.md`:

        Call the API with the header `Authorization: Bearer ‹32 random characters›`.

    Accepted:

        Call the API with the header `Authorization: Bearer $API_TOKEN`.

    There is no fix: revoke the credential, and keep the new one out of the file.
    """
    taken = []
    for kind, span in known_secrets(context.prompt.text):
        taken.append(span)
        yield Hit(span, f"This is {kind}. Revoke it, and keep it out of the file.")
    for kind, span in _likely(context.prompt.text, context.ascii_lower):
        if not any(map(span.overlaps, taken)):
            taken.append(span)
            yield Hit(span, f"This looks like {kind}. Keep it out of the file.", None, "warning")


@lru_cache(maxsize=32)
def secrets_in(text: str) -> list[str]:
    """Whatever this rule would flag."""
    found = [*known_secrets(text), *_likely(text, ascii_lower(text))]
    return [span.of(text) for _, span in found]


def _likely(text: str, lower: str) -> Iterator[tuple[str, Span]]:
    for found in line_matches(_JWT, text):
        if _JWT_OF_THE_DOCS not in found[0]:
            yield "a JSON Web Token", Span(*found.span())
    for found in line_matches(_IN_URL, text):
        is_local = found["host"] in ("localhost", "127.0.0.1") or "." not in found["host"]
        if _is_random(found["value"]) or (not is_local and _is_password(found["value"], 2)):
            yield "a password", Span(*found.span("value"))
    for pattern in (*_AUTHORIZATIONS, *_KEYS, _PASSWORDS):
        for found in line_matches(pattern, lower):
            value = text[slice(*found.span("value"))].rstrip(".")
            if not value.isascii() or _NAMES_ITS_PLACE.match(lower, found.start()):
                continue
            span = Span(found.start("value"), found.start("value") + len(value))
            if pattern is _PASSWORDS and (_is_random(value) or _is_password(value, 3)):
                yield "a password", span
            elif _is_random(value) and not _NOT_SECRET.search(before(lower, found.start())):
                yield "a key", span


def _sort(character: str) -> str:
    return "0" if character.isdigit() else "A" if character.isupper() else "a"


def _is_random(value: str) -> bool:
    """Digits and the two cases alternate in it more often than in any name."""
    sorts = [_sort(character) for character in value if character.isalnum()]
    changes = sum(a != b and (a, b) != ("A", "a") for a, b in pairwise(sorts))
    varied = len(set(value)) >= 9 and changes >= len(sorts) * (0.2 if "0" in sorts else 0.27)
    return len(sorts) >= 14 and varied and not _MADE_UP.search(value) and not _is_name(value)


def _is_name(value: str) -> bool:
    """Such as `config.oauth2.v1Token` or `keys/2024/id_ed25519`."""
    parts = re.split(r"[._/-]", value)
    words = [part for part in parts if re.fullmatch(r"[A-Z]?[a-z]{3,}\d?|[A-Z]{3,}\d?", part)]
    return len(words) >= 2 and 2 * len("".join(words)) >= len("".join(parts))


def _is_password(value: str, sorts: int) -> bool:
    own = {_sort(character) if character.isalnum() else "!" for character in value.strip("_-.")}
    is_sample = _MADE_UP.search(value) or value.lower().startswith(("test", "demo", "mypass"))
    return "0" in own and len(own) >= sorts and not (is_sample or _is_name(value))
