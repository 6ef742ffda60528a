"""Records a dismissed finding in the workspace's settings."""

import re
import tomllib
from contextlib import suppress

from promptassay.config import WORKSPACE_FILE
from promptassay.errors import AssayError
from promptassay.text.lines import BOM, plain, with_line_ends_of
from promptassay.text.patterns import lazy
from promptassay.text.prose import excerpt

_TABLE_AND_ITS_COMMENT = lazy(r"^(?:#.*\n)*+[ \t]*\[", re.M)


def with_dismissed(settings: str, finding_id: str, note: str) -> str:
    """The file's text with one more id, and `note` beside it for whoever reviews the change."""
    import tomlkit

    text = plain(settings)
    try:
        document = tomlkit.parse(text if "dismissed" in tomllib.loads(text) else _with_list(text))
    except ValueError as error:
        raise AssayError(f"{WORKSPACE_FILE} is not valid TOML: {error}.") from None
    if not isinstance(listed := document["dismissed"], tomlkit.items.Array):
        raise AssayError(f"`dismissed` in {WORKSPACE_FILE} must be a list.")
    if finding_id in listed:
        return settings
    listed.add_line(finding_id, comment=excerpt("".join(filter(str.isprintable, note)), 80))
    listed.multiline(True)
    return BOM * settings.startswith(BOM) + with_line_ends_of(settings, tomlkit.dumps(document))


def _with_list(text: str) -> str:
    """Above the first table. tomlkit would put it between that table and its comment."""
    for table in _TABLE_AND_ITS_COMMENT.finditer(text):
        with suppress(tomllib.TOMLDecodeError):  # the bracket is within a value
            tomllib.loads(above := text[: table.start()])
            return f"{above}dismissed = []\n\n{text[table.start() :]}"
    return text + "\n" * (text[-1:] not in ("", "\n")) + "dismissed = []\n"
