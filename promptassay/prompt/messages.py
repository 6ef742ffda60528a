"""A list of `role` and `content`, as YAML and JSON prompts hold it."""

from collections.abc import Sequence

from promptassay.prompt.scalars import Scalar
from promptassay.prompt.syntax.scan import Scan, Syntax
from promptassay.prompt.yaml_nodes import Node, Unreadable
from promptassay.text.spans import Span

_ROLES = ("system", "developer", "user", "assistant")


def read_messages(text: str, listed: Node) -> tuple[Scalar, ...]:
    scalars = []
    for message in listed.items("`messages`"):
        message.mapping("A message")
        role, content = message.get("role"), message.get("content")
        if not (role and content):
            raise Unreadable("A message needs a `role` and a `content`.", message.span)
        if (name := role.text("`role`").lower()) not in _ROLES:
            raise Unreadable(f"`{name}` is not a role. Use system, user or assistant.", role.span)
        if content.text("`content`").strip():
            scalars.append(Scalar.of(text, content, name.replace("developer", "system")))
    return tuple(scalars)


def scan_scalars(scalars: Sequence[Scalar], syntax: Syntax) -> tuple[Span, Scan]:
    """The span from the first to the last, and their tags at their places in the file."""
    scan = Scan()
    for scalar in scalars:
        scan.add(syntax.scan(scalar.value, Span(0, len(scalar.value))), scalar.in_file)
    spans = [scalar.span for scalar in scalars] or [Span(0, 0)]
    return Span(min(spans).start, max(spans).end), scan
