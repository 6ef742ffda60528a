"""Arguments and results of the server's own commands and notifications."""

from typing import Any, Literal

from pydantic import Field

from promptassay.protocol.base import Payload, Position, Range
from promptassay.protocol.comparison import Mode, SlotRole
from promptassay.protocol.optimization import MOST_ROUNDS, ROUNDS

EVALUATE = "promptassay.evaluate"
REWRITE = "promptassay.rewriteFromEvaluation"
ITERATE = "promptassay.iterate"
COMPARE = "promptassay.compare"
OPTIMIZE = "promptassay.optimize"
BLAME = "promptassay.blame"
DRAFT_TESTS = "promptassay.draftTests"
DISMISS = "promptassay.dismiss"
PREVIEW = "promptassay.preview"
SHOW_REPORT = "promptassay.showReport"
SHOW_RESULTS = "promptassay.showResults"
ANSWER = "promptassay.answer"
HISTORY = "promptassay.history"
RESTORE = "promptassay.restoreVersion"
APPLY_PATCH = "promptassay.applyPatch"
CANCEL = "promptassay.cancel"
PANEL = "promptassay.panel"
MODELS = "promptassay.models"
CHAT_REQUEST = "promptassay/chat"
KEYS_NOTIFICATION = "promptassay/keys"
EDITOR_MODELS_NOTIFICATION = "promptassay/editorModels"
CONFIRM_EDIT_REQUEST = "promptassay/confirmEdit"
STATUS_NOTIFICATION = "promptassay/status"
EVALUATION_NOTIFICATION = "promptassay/evaluation"
OPTIMIZATION_NOTIFICATION = "promptassay/optimization"

View = Literal["results", "compare", "optimize"]
Light = Literal["none", "running", "pass", "fail", "error"]


class Arguments(Payload):
    """The one object that every command takes."""

    uri: str
    focus: str | None = None
    apply: bool = True
    show: bool = True
    improvement_id: str | None = None
    patch_id: str | None = None
    version: int | str | None = None
    base: str | None = None
    case: int | str | None = None
    question: str | None = None
    answer: str | None = None
    position: Position | None = None
    against: list[str] | str = []
    mode: Mode | None = None
    roles: dict[str, SlotRole | None] = {}
    keep_roles: bool = False
    ask: bool = True
    dry_run: bool = False
    rounds: int = Field(ROUNDS, ge=1, le=MOST_ROUNDS)
    shorten: bool = False
    reference: str | None = None
    range: Range | None = None
    view: View = "results"
    anew: bool = False

    @property
    def others(self) -> list[str]:
        given = [self.against] if isinstance(self.against, str) else self.against
        return list(dict.fromkeys(filter(None, map(str.strip, given))))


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


class Status(Payload):
    state: Light
    text: str
    """Short enough for a status bar."""
    detail: str
    asking: bool = False
    """A run waits for an answer, whose question the editor may have hidden."""


class Version(Payload):
    version: int
    created: str
    origin: str
    summary: str
    current: bool
