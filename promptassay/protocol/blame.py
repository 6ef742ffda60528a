"""Which cases depend on each instruction."""

from pathlib import Path
from typing import Any, Literal

from promptassay.protocol.assessment import Patch, Source
from promptassay.protocol.base import Payload, Range
from promptassay.text.lines import LineIndex
from promptassay.text.prose import count, excerpt
from promptassay.text.spans import Span

Effect = Literal["needed", "harmful", "mixed", "unclear", "unused", "unknown"]


class Dependence(Payload):
    """One instruction, and what happens without it."""

    span: Span
    text: str
    effect: Effect
    needed_by: list[str]
    """The cases that pass with it and fail without it, by name."""
    hurts: list[str]
    """Those that fail with it and pass without it."""
    score_gain: int
    """Without it."""
    error: str | None = None
    removal: Patch | None = None
    """Where it is harmful."""

    @property
    def label(self) -> str:
        needed, hurt = len(self.needed_by), len(self.hurts)
        depend = f"{count(needed, 'case')} {'depends' if needed == 1 else 'depend'} on this"
        if self.error:
            return f"at least {depend}" if self.effect == "needed" else "not measured"
        if self.effect == "unclear":
            return "no effect shows above chance"
        if hurt:
            passes = f"{count(hurt, 'case')} {'passes' if hurt == 1 else 'pass'} without this"
            said = f"{passes}, and {depend.replace('this', 'it')}" if needed else passes
            return f"hurts: {said}" if self.effect == "harmful" else said
        if self.effect == "harmful":
            return f"hurts: the score is {self.score_gain} higher without this"
        score = f" (score {self.score_gain:+} without it)" * bool(self.score_gain)
        return depend if needed else f"no case depends on this{score}"

    @property
    def details(self) -> str:
        lists = {"Fail without it": self.needed_by, "Pass without it": self.hurts}
        said = [
            f"{what}: {excerpt(', '.join(names), 300)}" for what, names in lists.items() if names
        ]
        return self.error or "\n".join(said)

    def on(self, lines: LineIndex) -> dict[str, Any]:
        """The public shape."""
        shown = self.model_dump(by_alias=True, exclude={"span", "removal"}, exclude_none=True)
        return {"range": Range.of(lines, self.span).wire(), **shown, "label": self.label}


class Blame(Payload):
    prompt: Source
    tests: tuple[Source, ...]
    included: dict[Path, str]
    model: str
    headline: str
    """Of the prompt as it is."""
    instructions: list[Dependence]
    errors: list[str]
    nothing_passes: bool

    @property
    def best_removal(self) -> Patch | None:
        harmful = [entry for entry in self.instructions if entry.removal]
        harmful.sort(key=lambda e: (len(e.needed_by) - len(e.hurts), -e.score_gain))
        return harmful[0].removal if harmful else None

    @property
    def summary(self) -> str:
        effects = [entry.effect for entry in self.instructions]
        words = {
            "needed": "needed",
            "harmful": "harmful",
            "mixed": "mixed",
            "unclear": "within chance",
            "unused": "that no case depends on",
            "unknown": "not measured",
        }
        counts = [f"{effects.count(e)} {said}" for e, said in words.items() if e in effects]
        said = f"{self.headline} on {self.model}. {count(len(effects), 'instruction')}: "
        caveat = "That is a fact about these tests, and not about real use."
        if self.nothing_passes:
            caveat = "No case passes, so none can depend on anything yet."
        return f"{said}{', '.join(counts)}." + f" {caveat}" * ("unused" in effects)
