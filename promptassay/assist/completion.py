"""What can be typed at the cursor. In prose, nothing."""

from promptassay.assist.header import entry_at, suggest_keys
from promptassay.assist.model_names import model_slot, suggest_models
from promptassay.assist.results import Suggestion
from promptassay.assist.template import suggest_in_tag
from promptassay.assist.typed_tag import typed_tag
from promptassay.workflows.workspace import Subject, Workspace

TRIGGERS = ("{", "$", ">", ":", ".", "/", '"', " ")
"""The characters after which there may be something to suggest."""


def complete(workspace: Workspace, subject: Subject, text: str, offset: int) -> list[Suggestion]:
    """`subject` may have been read from an earlier text. This may read files."""
    prompt = subject.prompt
    if tag := typed_tag(text, offset):
        return suggest_in_tag(subject, tag, workspace.files)
    if not (entry := entry_at(prompt, text, offset)):
        return []
    if slot := model_slot(prompt, entry, text, offset):
        return suggest_models(prompt, entry, slot, text[slot.start : offset], workspace.config)
    return suggest_keys(prompt, entry, text, offset)
