"""Records a dismissed finding in the workspace's settings."""

from promptassay.config import WORKSPACE_FILE
from promptassay.errors import AssayError
from promptassay.text.lines import BOM, plain, with_line_ends_of
from promptassay.text.prose import excerpt


def with_dismissed(settings: str, finding_id: str, note: str) -> str:
    """The file's text with one more id, and `note` beside it for whoever reviews the change."""
    import tomlkit

    try:
        document = tomlkit.parse(plain(settings))
    except ValueError as error:
        raise AssayError(f"{WORKSPACE_FILE} is not valid TOML: {error}.") from None
    listed = document.setdefault("dismissed", tomlkit.array())
    if finding_id in listed:
        return settings
    listed.add_line(finding_id, comment=excerpt("".join(filter(str.isprintable, note)), 80))
    listed.multiline(True)
    return BOM * settings.startswith(BOM) + with_line_ends_of(settings, tomlkit.dumps(document))
