"""Has the writer make a round's candidates. It is shown only the cases that it may see."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

from promptassay.errors import AssayError
from promptassay.models.calls import NoUsableReply, Request
from promptassay.models.model import Model
from promptassay.prompt.formats import revised
from promptassay.protocol.assessment import Assessment, Finding, Patch
from promptassay.protocol.optimization import EditMode
from promptassay.run.schedule import both
from promptassay.text.diff import merged, only_adds
from promptassay.text.lines import plain
from promptassay.text.prose import count, excerpt
from promptassay.text.spans import apply
from promptassay.workflows.fixing.trials import prune
from promptassay.workflows.measuring.standing import Side
from promptassay.writer import by_model
from promptassay.writer.brief import brief, fixable, setbacks
from promptassay.writer.from_failures import spelled_out
from promptassay.writer.guard import Guard
from promptassay.writer.parts import Part, parts
from promptassay.writer.removals import without

T = TypeVar("T")

_DELETIONS_A_ROUND = 4


@dataclass(frozen=True)
class Candidate:
    title: str
    mode: EditMode
    text: str


@dataclass(frozen=True)
class Complement:
    """A runner-up that is stronger than its round's winner in one criterion."""

    base: str
    pair: tuple[Candidate, Candidate]
    """The winner and the runner-up. Both were made from `base`."""
    criterion: str


@dataclass
class Candidates:
    writer: Model
    original: str
    complement: Complement | None = None
    _tried: set[str] = field(default_factory=set)
    _rejected: list[tuple[str, str, str]] = field(default_factory=list)
    _drafts: set[str] = field(default_factory=set)
    _needed: set[str] = field(default_factory=set)
    """Passages whose removal was tried, and did not help."""

    def rule_out(self, texts: Sequence[str]) -> None:
        self._tried.update(map(plain, texts))

    def rejected(self, guard: Guard, candidate: Candidate, outcome: str) -> None:
        """Copied examples are described and not shown, or the writer would copy them too."""
        self.rule_out([candidate.text])
        old = guard.prompt
        new = old if candidate.mode == "add example" else revised(old, candidate.text, guard.files)
        self._rejected.append((old.template, new.template, f"{candidate.title}: {outcome}"))

    async def improving(self, guard: Guard, seen: Assessment, best: Side) -> list[Candidate]:
        # The limit is not the writer's to raise, but it can ask for shorter replies.
        cut_off = [finding for finding in seen.findings if finding.code == "token-limit"]
        prompt, findings = guard.prompt, fixable(seen.findings) or cut_off
        patches = await asyncio.to_thread(spelled_out, guard, seen, best.bench.schema, more=True)
        told = brief(prompt, seen.model_copy(update={"patches": patches}), findings)
        told += setbacks(self._rejected)
        found, draft = await self._merged(guard, findings), None
        if findings:
            written, draft = await self._both(guard, told, findings)
            patches += written or []
        found += [_of_patches(guard, [patch]) for patch in patches]
        plain_ones = [patch for patch in patches if not patch.copies_tests]
        if len(together := guard.combine(plain_ones, seen.findings)) > 1:
            found.append(_of_patches(guard, together))
        if draft:
            found.append(
                Candidate(f"Rewrite by {self.writer.name}", _mode(prompt.text, draft), draft)
            )
        elif findings:
            found += self._deletions(guard, findings)
        return self._new(guard, found)

    async def shortening(self, guard: Guard, best: Side) -> list[Candidate]:
        """A model knows what matters beyond the tests, so code cuts only where it got nowhere."""
        prompt, found = guard.prompt, []
        request = by_model.shorten_request(guard, setbacks(self._rejected))
        draft = await self._ask(request, lambda r: by_model.write_draft(self.writer, r, guard, []))
        if draft and draft != prompt.text:
            self._drafts.add(draft)
            title = f"Shortened by {self.writer.name}"
            found.append(Candidate(title, _mode(prompt.text, draft), draft))
        if prompt.text not in self._drafts and (self._rejected or not found):
            found += await self._pruned(guard, best)
        return self._new(guard, found)

    async def _pruned(self, guard: Guard, best: Side) -> list[Candidate]:
        prompt, removable = guard.prompt, self._removable(guard, [])
        sections = Counter[int | None](
            part.under for part in parts(prompt) if part.under is not None
        )

        def text_without(some: Sequence[Part]) -> str | None:
            """No heading, caption or condition is left with nothing under it."""
            emptied = sections.keys() - (sections - Counter(part.under for part in some)).keys()
            return None if emptied else self._without(guard, some, [])

        gone = await prune(best, removable, text_without)
        self._needed |= {prompt.say(part.span) for part in set(removable) - set(gone)}
        title = f"Remove {count(len(gone), 'passage')} that no case depends on"
        return [Candidate(title, "delete", without(prompt, gone))] if gone else []

    def _new(self, guard: Guard, found: Sequence[Candidate]) -> list[Candidate]:
        self.rule_out([guard.prompt.text])
        distinct = {plain(candidate.text): candidate for candidate in reversed(found)}
        return [distinct[text] for text in reversed(distinct) if text not in self._tried]

    async def _ask(self, request: Request, write: Callable[[Request], Awaitable[T]]) -> T | None:
        """None from a writer that is too small, or whose replies are refused."""
        if self.writer.is_small:
            return None
        await self.writer.admit(request)
        self.writer.context.host.progress("Writing candidates")
        try:
            return await write(request)
        except NoUsableReply as error:
            self.writer.context.notice(str(error))
            return None

    async def _both(
        self, guard: Guard, told: str, findings: Sequence[Finding]
    ) -> tuple[list[Patch] | None, str | None]:
        prompt, writer = guard.prompt, self.writer
        return await both(
            self._ask(
                by_model.patches_request(prompt, told),
                lambda request: by_model.write_patches(writer, request, guard, findings),
            ),
            self._ask(
                by_model.draft_request(prompt, told),
                lambda request: by_model.write_draft(writer, request, guard, findings),
            ),
        )

    async def _merged(self, guard: Guard, findings: Sequence[Finding]) -> list[Candidate]:
        """By code where the two changed different passages, and else by the model."""
        if not (wanted := self.complement):
            return []
        self.complement, texts = None, [candidate.text for candidate in wanted.pair]
        title = f"Merge in the runner-up, for “{excerpt(wanted.criterion, 50)}”"
        text = merged(wanted.base, *texts)
        text = None if text and guard.refusal(text, findings, from_failures=True) else text
        if any(c.mode == "add example" and c.text != guard.prompt.text for c in wanted.pair):
            title += ", with examples copied from your tests"
            return [Candidate(title, "add example", text)] if text else []
        if not text:
            winner, other = (revised(guard.prompt, own, guard.files) for own in texts)
            request = by_model.merge_request(winner, other, wanted.criterion)
            text = await self._ask(
                request, lambda r: by_model.write_draft(self.writer, r, guard, findings)
            )
        return [Candidate(title, "merge", text)] if text else []

    def _deletions(self, guard: Guard, findings: Sequence[Finding]) -> list[Candidate]:
        """In place of a model's: a few of the author's own sentences, those at fault first."""
        prompt, named = guard.prompt, [f.span for f in findings if f.names_passage]
        own = [
            p for p in self._removable(guard, findings) if p.span.of(prompt.text) in self.original
        ]
        own.sort(key=lambda part: not any(map(part.span.overlaps, named)))
        texts = ((part, self._without(guard, [part], findings)) for part in own)
        chosen = dict(islice(((prompt.say(p.span), t) for p, t in texts if t), _DELETIONS_A_ROUND))
        self._needed.update(chosen)
        return [
            Candidate(f"Remove “{excerpt(said, 50)}”", "delete", text)
            for said, text in chosen.items()
        ]

    def _removable(self, guard: Guard, findings: Sequence[Finding]) -> list[Part]:
        prompt, named = guard.prompt, [f.span for f in findings if f.names_passage]
        kept = {span for span in guard.requirements if not any(map(span.overlaps, named))}
        free = (
            part for part in parts(prompt) if not (part.kept or part.is_data or part.span in kept)
        )
        return [part for part in free if prompt.say(part.span) not in self._needed]

    @staticmethod
    def _without(guard: Guard, gone: Sequence[Part], findings: Sequence[Finding]) -> str | None:
        """None if the guard refuses that, or nothing would be left of the author's words."""
        with suppress(AssayError):
            text = without(guard.prompt, gone)
            if not guard.refusal(text, findings, from_failures=True):
                return text if parts(revised(guard.prompt, text, guard.files)) else None
        return None


def _of_patches(guard: Guard, patches: Sequence[Patch]) -> Candidate:
    text = apply(guard.prompt.text, [patch.edit for patch in patches])
    mode = "add example" if patches[0].copies_tests else _mode(guard.prompt.text, text)
    return Candidate("; ".join(patch.instruction for patch in patches), mode, text)


def _mode(old: str, new: str) -> EditMode:
    return "add" if only_adds(old, new) else "delete" if only_adds(new, old) else "replace"
