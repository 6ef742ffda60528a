"""Where Helix does otherwise than it declares."""

from lsprotocol import types as lsp
from pygls.progress import Progress

from promptassay.server.app import PromptServer


class _Progress(Progress):
    """Progress that ends without a message makes Helix wipe the last one that it was sent."""

    def end(self, token: lsp.ProgressToken, value: lsp.WorkDoneProgressEnd) -> None:
        super().end(token, lsp.WorkDoneProgressEnd(message=value.message or ""))


def allow_for(server: PromptServer, params: lsp.InitializeParams) -> None:
    if not (params.client_info and params.client_info.name == "helix"):
        return
    server.protocol.progress = _Progress(server.protocol)
    if window := server.client_capabilities.window:  # it opens documents, and does not say so
        window.show_document = lsp.ShowDocumentClientCapabilities(support=True)
