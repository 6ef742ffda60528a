"""The parts of pygls' protocol that are replaced."""

from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcInvalidParams
from pygls.protocol import LanguageServerProtocol, lsp_method


class Protocol(LanguageServerProtocol):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        # Without these, pygls goes straight to our handlers and keeps no copy of the documents.
        for method in (
            lsp.TEXT_DOCUMENT_DID_OPEN,
            lsp.TEXT_DOCUMENT_DID_CHANGE,
            lsp.TEXT_DOCUMENT_DID_CLOSE,
        ):
            del self.fm.builtin_features[method]

    def _execute_handler(self, msg_id: int | str, *args: Any, **kwargs: Any) -> None:
        """pygls forgets a request's future once it is done, but keeps a notification's for ever."""
        super()._execute_handler(msg_id, *args, **kwargs)
        if future := self._request_futures.get(msg_id):
            future.add_done_callback(lambda _: self._request_futures.pop(msg_id, None))

    @lsp_method(lsp.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: lsp.ExecuteCommandParams) -> Any:  # type: ignore[override]
        """As a coroutine, so that cancelling the request stops the command."""
        if params.command not in self.fm.commands:
            raise JsonRpcInvalidParams(f"There is no command {params.command}.")
        return await self.fm.commands[params.command](params)
