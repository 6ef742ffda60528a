"""What is known about each prompt, and where that stands in the text on screen."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from promptassay.protocol.assessment import Assessment, Finding, Patch, Problem, Source
from promptassay.text.diff import Drift
from promptassay.text.lines import line_start
from promptassay.text.spans import Span

_OFFERS_REMEMBERED = 16
_TAG = re.compile(r"\{\{.*?\}\}")

drift = lru_cache(maxsize=16)(Drift)


@dataclass
class PromptState:
    problems: list[tuple[Source, Problem]] = field(default_factory=list)
    """In the prompt and in its tests file."""
    assessment: Assessment | None = None
    streaming: Assessment | None = None
    """The failures so far of a run under way."""
    tests: Source | None = None
    """The tests file as it is now."""
    obstacle: str | None = None
    """Why the last run could not start."""
    estimate: str | None = None
    """What it would have taken, where a cap was the obstacle."""
    newest_run: int = 0
    """The last one that has shown a result."""
    running: int = 0
    closed: bool = False
    """Its files were closed while a run was under way."""
    offered: dict[str, tuple[str, str | None]] = field(default_factory=dict)
    """From the text after an edit of ours to the text before it and, for a fix, its title."""

    @property
    def shown(self) -> Assessment | None:
        return self.streaming or self.assessment

    def offer(self, after: str, before: str, title: str | None = None) -> None:
        self.offered[after] = (before, title)
        while len(self.offered) > _OFFERS_REMEMBERED:
            del self.offered[next(iter(self.offered))]

    def is_stale(self, text: str) -> bool:
        return self.shown is not None and (
            self.shown.tests != self.tests or self._drift(text).changed
        )

    def findings(self, text: str) -> list[tuple[Finding, Span]]:
        """Those whose passage is still there, and where."""
        if not self.shown:
            return []
        moved = self._drift(text)
        taken = {
            p.finding_id for p in self.shown.patches if moved.changed and self._is_taken(p, text)
        }
        followed = ((f, moved.follow(f.span)) for f in self.shown.findings if f.id not in taken)
        return [(finding, span) for finding, span in followed if span]

    def patches(self, text: str) -> list[Patch]:
        """Those that fit `text`. After an edit they are made anew for it, and are untested."""
        if not self.shown or not self.is_stale(text):
            return self.shown.patches if self.shown else []
        moved, live = self._drift(text), {finding.id for finding, _ in self.findings(text)}
        return [
            patch.model_copy(update={"anchor": anchor, "trial": None})
            for patch in self.shown.patches
            if patch.finding_id in live
            and (anchor := moved.follow(patch.anchor))
            and self._still_fits(patch, anchor, text)
        ]

    def _still_fits(self, patch: Patch, anchor: Span, text: str) -> bool:
        """Typing on at either end of the passage makes it another one.

        The guard has seen only the old text, so what could lose a variable is withdrawn too.
        """
        assert self.shown
        old, was = self.shown.prompt.text, patch.anchor

        def edges(source: str, span: Span) -> tuple[str, str]:
            return source[max(span.start - 1, 0) : span.start].strip(), source[
                span.end : span.end + 2
            ].partition("\n")[0].strip()

        lost = set(_TAG.findall(patch.edit.span.of(old))) - set(_TAG.findall(patch.new_text))
        return edges(old, was) == edges(text, anchor) and not lost

    def _is_taken(self, patch: Patch, text: str) -> bool:
        """Its new text stands where it would have put it."""
        assert self.shown
        old, edit = self.shown.prompt.text, patch.edit
        lead = old[max(line_start(old, edit.span.start), edit.span.start - 40) : edit.span.start]
        return bool(edit.text) and text.count(lead + edit.text) > old.count(lead + edit.text)

    def _drift(self, text: str) -> Drift:
        assert self.shown
        return drift(self.shown.prompt.text, text)
