"""A prompt, its cases and a scripted model for which every command has something to do.

A third of the cases fail until the prompt says "Use tact." Each also has a judged criterion.
"""

import zlib
from pathlib import Path

from tests.support import desk
from tests.support.endpoint import Call

PROMPT = "You work at a help desk. Be calm. Handle the ticket well.\n\n{{x}}\n"


def script(call: Call) -> object:
    if call.text == "Say OK.":
        return "OK"
    if call.kind == "target":  # any edit of the prompt changes the reply
        return f"{desk.target(call)}, with reference {zlib.crc32(call.text.encode())}"
    return {
        "criteria": {"reason": "As scripted.", "pass": True},
        "pair": {"reason": "Alike.", "winner": "tie"},
        "review": {"reason": "As scripted.", "pass": True},
        "patches": desk.adding("Be loud.", "Use tact."),
        "rewrite": PROMPT.replace("well.", "well. Use tact."),
        "tests": {"tests": [{"vars": {"x": f"ticket {n} needs"}} for n in range(8)]},
    }[call.kind]


def write_desk(root: Path, cases: int) -> Path:
    """`old.prompt` is an earlier text, which has no tests."""
    tests = desk.tests(*("tact" * (n % 3 == 0) for n in range(cases)))
    (root / "desk.tests.yaml").write_text(f"criteria: [must: Is polite]\n{tests}")
    (root / "old.prompt").write_text(PROMPT.replace("calm", "brief"))
    (path := root / "desk.prompt").write_text(PROMPT)
    return path
