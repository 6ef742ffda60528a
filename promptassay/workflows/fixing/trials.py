"""Tries another text on the cases of a measured one: a wave at a time, while there is hope."""

import asyncio
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import TypeVar

from promptassay.checks.derived import derive
from promptassay.judge.acceptance import NO_HARM, Bar, Tally, can_gain, probe_size, tally
from promptassay.models.budget import OverBudget
from promptassay.protocol.assessment import digest
from promptassay.workflows.measuring.bench import Bench
from promptassay.workflows.measuring.standing import Side, confirm_flips

T = TypeVar("T")

_GROWTH = 3


@dataclass(frozen=True)
class Trial:
    new: Side
    old: Side

    @staticmethod
    async def of(bench: Bench, old: Side) -> "Trial":
        """Raises if the text cannot be rendered."""
        # Which cases are flaky is found out for each pair of texts.
        before = replace(old, run=replace(old.run, flaky=set()))
        return Trial(Side("", bench, await bench.plan()), before)

    @property
    def cases(self) -> list[int]:
        """Those that neither text quotes, and that the old one has a result for."""
        return [index for index in self.new.run.requests if index in self.old.run.graded]

    @property
    def tally(self) -> Tally:
        run, old = self.new.run, self.old.run
        pairs = {i: (old.result(i), run.result(i) if run.has(i) else None) for i in self.cases}
        return tally(pairs)

    async def count(self) -> Tally:
        """The tally from a thread, as thousands of cases would hold up the editor's requests."""
        return await asyncio.to_thread(lambda: self.tally)

    async def run(
        self, title: str, bar: Bar, first: Collection[int] = (), *, probe: bool = False
    ) -> bool:
        """Whether there is still hope. With `probe`, only the first wave is run.

        Raises if a wave would pass a cap.
        """
        for wave in await asyncio.to_thread(list, self._waves(first)):
            if bar.is_hopeless(await self.count()):
                return False
            await self._run(title, wave)
            if probe:
                break
        return not bar.is_hopeless(await self.count())

    async def clears(self, title: str, bar: Bar) -> bool:
        return await self.run(title, bar) and bar.is_met(await self.count())

    async def run_all(self, title: str) -> None:
        await self._run(title, self.cases)

    async def _run(self, title: str, cases: Sequence[int]) -> None:
        bench, run = self.new.bench, self.new.run
        if (part := run.only({index for index in cases if not run.has(index)})).requests:
            bench.job.context.budget.admit(await bench.estimate(part))
            await bench.run(part, title)
            run.take_in(part)

    async def as_saved(self, title: str) -> Tally:
        """The counts that the next save will report, where they differ from the frozen rubric's.

        Its judge reads the new text, and its verdict leaves out the checks that the edit drops.
        """
        saved = await Trial.of(self.new.bench.as_saved, self.old)
        try:
            await saved.run_all(title)
        except OverBudget:
            return await self.confirm()
        counts, bench = await saved.confirm(), saved.new.bench
        own = [check for text in bench.prompt.variants for check in derive(text, bench.schema)]
        if counts.errors or all(check in own for check in bench.requirements):
            return counts
        sides = (replace(side, run=side.run.held_to(own)) for side in (saved.new, saved.old))
        # Where all that it fixes is the dropped check, those cases do pass once it is saved.
        return shared if (shared := await Trial(*sides).count()).fixed else counts

    async def confirm(self) -> Tally:
        """The tally, once the cases that flip by chance are out of it."""
        new, old = self.new, self.old
        unconfirmed = await confirm_flips(new, old, old.bench.requirements)
        found = await self.count()
        return replace(found, errors=[*found.errors, *unconfirmed.values()])

    def _waves(self, first: Collection[int]) -> Iterator[Sequence[int]]:
        """Cases with something to gain come first. Files are often sorted, so these are not."""
        before = {index: self.old.run.result(index) for index in self.cases}
        preferred = set(first)
        order = sorted(
            before, key=lambda i: (not can_gain(before[i]), i not in preferred, digest(i))
        )
        open_cases = [*takewhile(lambda index: can_gain(before[index]), order)]
        for cases in (open_cases, order[len(open_cases) :]):
            size = probe_size(len(open_cases))
            while cases:
                yield cases[:size]
                cases, size = cases[size:], size * _GROWTH


async def prune(
    best: Side, parts: Sequence[T], without: Callable[[Sequence[T]], str | None]
) -> list[T]:
    """The parts that can all go at no loss. It tries the lot, and halves what does harm."""
    gone: list[T] = []

    async def remove(some: Sequence[T]) -> None:
        if text := without([*gone, *some]):
            trial = await Trial.of(best.bench.version(text), best)
            if await trial.clears("Trying a shorter text", NO_HARM):
                gone.extend(some)
                return
        for half in (some[len(some) // 2 :], some[: len(some) // 2]) if len(some) > 1 else ():
            await remove(half)

    if parts:
        await remove(parts)
    return gone
