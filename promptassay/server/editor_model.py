"""The back end of `editor`: a model that the client has, such as Copilot's in VS Code."""

import asyncio
import uuid
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.protocol import JsonRPCProtocol

from promptassay.models.calls import TOO_SLOW, Enough, Halted, Refused, Reply
from promptassay.protocol.commands import CHAT_REQUEST

_NOT_ALLOWED = 1
"""The client's error code where no call can succeed: no permission, no quota, or no such model."""


class EditorModel:
    def __init__(self, client: JsonRPCProtocol, timeout: float) -> None:
        self._client, self._timeout = client, timeout

    async def send(self, body: dict[str, Any], enough: Enough | None) -> Reply:
        options = {key: value for key, value in body.items() if key not in ("model", "messages")}
        params = {"model": body["model"], "messages": body["messages"], "options": options}
        own = str(uuid.uuid4())
        answer = self._client.send_request_async(CHAT_REQUEST, params, own)
        try:
            said = await asyncio.wait_for(answer, self._timeout)
        except TimeoutError:
            raise Refused(TOO_SLOW) from None
        except JsonRpcException as error:
            if error.code == _NOT_ALLOWED:
                raise Halted(f"The editor refused its model: {error.message}") from None
            raise Refused(error.message) from None
        finally:
            if answer.cancelled():
                self._client.notify(lsp.CANCEL_REQUEST, lsp.CancelParams(own))
        if not said.text.strip():
            raise Refused("the reply was empty")
        # The editor does not say why a reply ended.
        is_cut = said.outputTokens >= body["max_tokens"]
        has_system = any(message["role"] == "system" for message in body["messages"])
        remark = "has no system role, so that text is sent as the user's" * has_system
        return Reply(said.text, "limit" if is_cut else "whole", 0, said.outputTokens, remark=remark)

    async def close(self) -> None:
        """The client owns the model."""
