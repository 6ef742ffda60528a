"""Prompts for both editors."""

import threading
from dataclasses import dataclass

from tests.support import triage

FIX = "Name the 2 labels seen in your tests (fixes 6, breaks 0)"
FINDING = "In 6 of 6 cases, the reply is not exactly one of the labels"
LENS = "0/6 pass · score 0 · mock"


@dataclass(frozen=True)
class Sample:
    """The triage prompt, with another opening and line end."""

    opening: str
    line_end: str

    def __call__(self, text):
        return text.replace("🚚 ", self.opening).replace("\n", self.line_end)

    def install(self, path, endpoint):
        path.write_bytes(self(triage.PROMPT).encode())
        endpoint.script["rewrite"] = triage.REWRITTEN.replace("🚚 ", self.opening)


PLAIN = Sample("", "\n")
# The rewrite edits the line after these, where UTF-8, UTF-16 and code points all disagree.
CRLF_AND_CHINESE = Sample("🚚👩‍👩‍👧 客服: ", "\r\n")

LETTER = "Write about {{topic}}.\n\nBe kind.\n\nUse at most 3 words.\n"
LETTER_ITERATED = LETTER.replace("3 words.", "3 words. Count them.")


def two_findings(work, endpoint):
    """A prompt whose reply lacks “Regards”, marked on line 1, and breaks the limit on line 5."""
    (work / "letter.tests.yaml").write_text(
        "tests: [{vars: {topic: rent}, assert: [{type: contains, value: Regards}]}]\n"
    )
    (path := work / "letter.md").write_text(LETTER)
    endpoint.script |= {"target": "Here is a long and rambling reply.", "rewrite": LETTER_ITERATED}
    return path


def hold_replies(endpoint):
    endpoint.gate, endpoint.called = threading.Event(), threading.Event()
