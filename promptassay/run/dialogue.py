"""A case's conversation: its first request, and one more for each of its turns."""

from collections.abc import Sequence
from dataclasses import replace

from promptassay.models.calls import Enough, Reply, Request
from promptassay.models.model import Model
from promptassay.prompt.rendered import Message


async def converse(
    model: Model, request: Request, turns: Sequence[str], enough: Enough | None
) -> Reply:
    """The last reply."""
    earlier = []
    for turn in turns:
        earlier.append((await model.complete(request)).text)
        request = _continued(request, earlier[-1], turn)
    return replace(await model.complete(request, enough), earlier=tuple(earlier))


def recollect(
    model: Model, request: Request, turns: Sequence[str], enough: Enough | None
) -> tuple[Reply | None, list[Request]]:
    """The last reply if every one is stored, and else the calls that are still to be made."""
    earlier, missing = [], list[Request]()
    for turn in turns:
        reply = None if missing else model.stored(request)
        missing += [] if reply else [request]
        earlier.append(reply.text if reply else "")
        request = _continued(request, earlier[-1], turn)
    if not missing and (last := model.stored(request, enough)):
        return replace(last, earlier=tuple(earlier)), []
    return None, [*missing, request]


def _continued(request: Request, reply: str, turn: str) -> Request:
    messages = [*request.messages, Message("assistant", reply), Message("user", turn)]
    return replace(request, messages=messages)
