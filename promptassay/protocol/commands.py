"""Arguments and results of the server's own commands and notifications."""

from typing import Any

from promptassay.protocol.base import Payload, Position
from promptassay.protocol.comparison import Mode, SlotRole

EVALUATE = "promptassay.evaluate"
REWRITE = "promptassay.rewriteFromEvaluation"
ITERATE = "promptassay.iterate"
COMPARE = "promptassay.compare"
DRAFT_TESTS = "promptassay.draftTests"
DISMISS = "promptassay.dismiss"
PREVIEW = "promptassay.preview"
HISTORY = "promptassay.history"
RESTORE = "promptassay.restoreVersion"
EVALUATION_NOTIFICATION = "promptassay/evaluation"


class Arguments(Payload):
    """The one object that every command takes."""

    uri: str
    focus: str | None = None
    apply: bool = True
    improvement_id: str | None = None
    version: int | str | None = None
    case: int | str | None = None
    position: Position | None = None
    against: list[str] | str = []
    mode: Mode | None = None
    roles: dict[str, SlotRole | None] = {}
    keep_roles: bool = False
    dry_run: bool = False


class Change(Payload):
    """The result of a command that changes the prompt."""

    edit: dict[str, Any] | None
    """A `WorkspaceEdit`, or None where there is nothing that should be applied."""
    version: int | None
    summary: str
    applied: bool
    uri: str | None = None
    """The file that the edit is for, where that is not the prompt. A client may save it."""


class Preview(Payload):
    case: str
    messages: list[dict[str, Any]]
    """Each has a `role` and a `content`, and `media` if it attaches any."""
    summary: str
    """The size and cost of the call."""
    uri: str | None = None
    """The file that shows all this."""


class Version(Payload):
    version: int
    created: str
    origin: str
    summary: str
    current: bool
