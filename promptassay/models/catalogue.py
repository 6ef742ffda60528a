"""Prices and sizes of hosted models, from the list that litellm ships. litellm is not imported."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from promptassay.config import Price

_LIST = "model_prices_and_context_window_backup.json"


@dataclass(frozen=True)
class Listing:
    price: Price | None
    context: int | None
    """The most tokens that it reads."""
    longest_reply: int | None


@cache
def listings() -> dict[str, Listing]:
    """The chat models, by PROVIDER/MODEL."""
    spec = find_spec("litellm")
    assert spec and spec.origin
    # Only in a hook can the parser give way to the server's loop.
    entries = json.loads(Path(spec.origin).with_name(_LIST).read_bytes(), object_hook=lambda o: o)
    found = {}
    for name, entry in entries.items():
        if entry.get("mode") in ("chat", "responses"):
            provider = entry.get("litellm_provider")
            found[name if name.startswith(f"{provider}/") else f"{provider}/{name}"] = _listing(
                entry
            )
    return found


def _listing(entry: dict[str, Any]) -> Listing:
    read, written = (
        1e6 * (entry.get(f"{side}_cost_per_token") or 0) for side in ("input", "output")
    )
    price = Price(input=read, output=written) if read or written else None
    return Listing(price, entry.get("max_input_tokens"), entry.get("max_output_tokens"))
