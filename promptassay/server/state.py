"""What is known about each prompt, and where that stands in the text on screen."""

import asyncio
import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from promptassay.prompt.yaml_nodes import Unreadable, parse_document
from promptassay.protocol.assessment import Assessment, Finding, Patch, Problem, Source
from promptassay.protocol.blame import Blame, Dependence
from promptassay.protocol.optimization import Optimization
from promptassay.text.diff import Drift
from promptassay.text.lines import line_start
from promptassay.text.spans import Span, apply
from promptassay.workflows.workspace import Subject

if TYPE_CHECKING:
    from promptassay.workflows.optimizing.outcome import Optimized

_OFFERS_REMEMBERED = 16
_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\$?\{[\w:.-]+\}|\$ARGUMENTS")

drift = lru_cache(maxsize=16)(Drift)


@dataclass
class PromptState:
    subject: Subject
    """The prompt and its tests, as they were last read."""
    problems: list[tuple[Source, Problem]] = field(default_factory=list)
    dismissed: set[str] = field(default_factory=set)
    assessment: Assessment | None = None
    models: tuple[str, ...] = ()
    """The target and the judge, as the settings now name them."""
    measured_on: tuple[str, ...] | None = None
    """The same when the assessment was made, if that is known."""
    streaming: Assessment | None = None
    """The failures so far of a run under way."""
    compared: tuple[str, Assessment] | None = None
    """The prompt's text at the last comparison, whose target may be another, and its result."""
    optimizing: bool = False
    optimization: Optimization | None = None
    """How far that has come."""
    optimized: "Optimized | None" = None
    """How the last one ended."""
    blame: Blame | None = None
    obstacle: str | None = None
    """Why the last run could not start."""
    estimate: str | None = None
    """What it would have taken, where a cap was the obstacle."""
    call: str | None = None
    """The size and cost of a call, as last measured."""
    measured: bool = False
    """Nothing has been read or run since."""
    measuring: bool = False
    newest_run: int = 0
    """The last one that has shown a result."""
    runs: list[asyncio.Task[Any]] = field(default_factory=list)
    """Those under way."""
    questions: int = 0
    """How many answers they wait for."""
    closed: bool = False
    """Its files were closed while a run was under way."""
    offered: dict[str, tuple[str, str | None]] = field(default_factory=dict)
    """From the text after an edit of ours to the text before it and, for a fix, its title."""

    @property
    def running(self) -> bool:
        return bool(self.runs)

    @property
    def why_not_scored(self) -> str | None:
        last = self.assessment
        errors = last.errors if last and last.score.overall is None else []
        return self.obstacle or next(iter(errors), None)

    @property
    def shown(self) -> Assessment | None:
        return self.streaming or self.assessment

    @property
    def sources(self) -> dict[Path, Source]:
        """Each file that may have marks for this prompt."""
        earlier = self.shown.tests if self.shown else ()
        return {s.path: s for s in (*earlier, *self.subject.suite.sources, self.subject.source)}

    def depends_on(self, path: Path) -> bool:
        return path in self.sources or path in self.subject.prompt.scan.included

    def problems_in(self, path: Path, text: str) -> list[tuple[Problem, Span]]:
        """Those whose passage is still there, and where. One that has moved loses its fix."""
        return [
            (p if source.text == text else p.model_copy(update={"fix": None}), span)
            for source, p in self.problems
            if source.path == path and (span := drift(source.text, text).follow(p.span))
        ]

    def offer(self, after: str, before: str, title: str | None = None) -> None:
        self.offered[after] = (before, title)
        while len(self.offered) > _OFFERS_REMEMBERED:
            del self.offered[next(iter(self.offered))]

    def is_stale(self, text: str) -> bool:
        other_model = not self.streaming and self.measured_on not in (None, self.models)
        return other_model or self._is_outdated(self.shown, text)

    def blame_is_stale(self, text: str) -> bool:
        return self._is_outdated(self.blame, text)

    def _is_outdated(self, result: Assessment | Blame | None, text: str) -> bool:
        if not result:
            return False
        own = self.subject.prompt.path
        then, now = (
            [s for s in tests if s.path != own]
            for tests in (result.tests, self.subject.suite.sources)
        )
        included = result.included != self.subject.prompt.scan.included
        return then != now or included or drift(result.prompt.text, text).changed

    def blamed(self, text: str) -> list[tuple[Dependence, Span]]:
        """The instructions that are still there, and where."""
        if not self.blame:
            return []
        moved = drift(self.blame.prompt.text, text)
        return [(e, span) for e in self.blame.instructions if (span := moved.follow(e.span))]

    def findings(self, text: str) -> list[tuple[Finding, Span]]:
        """Those whose passage is still there, and where."""
        if not self.shown:
            return []
        moved = self._drift(text)
        taken = self.dismissed | {
            finding
            for patch in self.shown.patches
            if moved.changed and self._is_taken(patch, text)
            for finding in patch.finding_ids
        }
        followed = ((f, moved.follow(f.span)) for f in self.shown.findings if f.id not in taken)
        return [(finding, span) for finding, span in followed if span]

    def patches(self, text: str) -> list[Patch]:
        """Those that fit `text`. After an edit they are made anew for it, and are untested."""
        if not self.shown or not self.is_stale(text):
            patches = self.shown.patches if self.shown else []
            return [patch for patch in patches if patch.finding_ids - self.dismissed]
        moved, live = self._drift(text), {finding.id for finding, _ in self.findings(text)}
        return [
            patch.model_copy(update={"anchor": anchor, "trial": None})
            for patch in self.shown.patches
            if patch.finding_ids <= live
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
        if self.subject.prompt.scalars:  # the string around it may be quoted otherwise by now
            try:
                parse_document(apply(text, [patch.model_copy(update={"anchor": anchor}).edit]))
            except Unreadable:
                return False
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
