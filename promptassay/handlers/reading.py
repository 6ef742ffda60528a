"""An open document as a prompt, for the features that answer at the cursor."""

import asyncio
from dataclasses import replace

from promptassay.errors import AssayError
from promptassay.prompt.formats import parse
from promptassay.prompt.promptfoo_config import is_config
from promptassay.server.app import PromptServer
from promptassay.server.documents import Document
from promptassay.workflows.workspace import Subject, Workspace


async def read(
    server: PromptServer, document: Document, *, earlier_will_do: bool = False
) -> tuple[Workspace, Subject] | None:
    """None if it is no prompt, or the settings are invalid, which the last check has reported.

    The cases are those that were last read: there may be thousands.
    """
    path, state = document.path, server.states.get(document.path)
    try:
        workspace = server.workspace_of(path)
        if not state:
            subject = await asyncio.to_thread(_first_reading, workspace, document)
            return (workspace, subject) if subject else None
        if earlier_will_do or state.subject.prompt.text == document.text:
            return workspace, state.subject
        prompt = await asyncio.to_thread(parse, path, document.text, workspace.files)
        return workspace, replace(state.subject, prompt=prompt)
    except AssayError:
        return None


def _first_reading(workspace: Workspace, document: Document) -> Subject | None:
    """promptfoo's config has keys and models even where it holds no prompt itself."""
    path = document.path
    wanted = workspace.is_checked(path) or (is_config(path) and not workspace.config.excludes(path))
    return workspace.subject(path) if wanted else None
