"""The text around a place. Each look is bounded, so that a very long line costs no more."""

_REACH = 200


def before(text: str, offset: int) -> str:
    """What precedes the offset on its line."""
    return text[max(offset - _REACH, 0) : offset].rpartition("\n")[2].rpartition("\r")[2]


def after(text: str, offset: int) -> str:
    """What follows the offset on its line."""
    return text[offset : offset + _REACH].partition("\n")[0].partition("\r")[0]


def line_above(text: str, offset: int) -> str:
    lines = text[max(offset - 2 * _REACH, 0) : offset + 1].splitlines()
    return lines[-2].strip() if len(lines) > 1 else ""


def line_below(text: str, offset: int) -> str:
    lines = text[offset : offset + 2 * _REACH].splitlines()
    return lines[1].strip() if len(lines) > 1 else ""


def is_quoted(text: str, offset: int) -> bool:
    lead = before(text, offset)
    return lead.count('"') % 2 == 1 or lead.count("“") > lead.count("”") or lead.endswith("'")
