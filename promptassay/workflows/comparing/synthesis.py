"""Puts a comparison into words. The signals are already fixed, and nothing here changes one."""

from collections.abc import Sequence

from promptassay.judge.signals import Signals
from promptassay.protocol.comparison import Insights, Judgement, PairKind
from promptassay.text.prose import excerpt
from promptassay.workflows.comparing.duel import Duel

_MOST = 5
_VERBS = {"better": "is better than", "worse": "is worse than"}


def overfit_warnings(duels: Sequence[Duel], target: str, leaked: Sequence[str]) -> list[str]:
    """`leaked` are the cases that the target's new text repeats."""
    warnings = [f"The new text repeats the data of {excerpt(', '.join(leaked), 80)}."] * bool(
        leaked
    )
    own = (duel for duel in duels if duel.left.name == target)
    return _few(warnings + [d.overfit[0] for duel in own for d in duel.decisions.values()])


def insights(
    duels: Sequence[Duel], judgements: Sequence[Judgement], signals: Signals, warnings: list[str]
) -> Insights:
    def summary(kind: PairKind) -> str | None:
        return " ".join(highlight(j) for j in judgements if j.kind == kind) or None

    judged = [duel for duel in duels if duel.kind != "stability"]
    # What the other side did better is the lesson that the target has yet to learn.
    decisions = sorted(
        (d for duel in judged for d in duel.decisions.values()), key=lambda d: d.winner != 1
    )
    return Insights(
        pair_highlights=list(map(highlight, judgements)),
        evidence_highlights=_few(
            [
                f"{case.case}, won by {case.winner}: {case.reason}"
                for judgement in judgements
                for case in [c for c in judgement.cases if c.winner][:2]
            ]
        ),
        learnable_signals=_few([d.lesson for d in decisions if d.winner is not None]),
        overfit_warnings=warnings,
        progress_summary=summary("progress"),
        reference_gap_summary=summary("gap"),
        prompt_change_summary=summary("change"),
        stability_summary=summary("stability"),
        conflict_signals=signals.conflicts,
    )


def highlight(judgement: Judgement) -> str:
    verdict, left, right = judgement.verdict, judgement.left, judgement.right
    counts = f"{verdict.wins} won, {verdict.losses} lost, {verdict.ties} tied"
    counts += verdict.reservations
    signal = f"; {judgement.kind}: {judgement.signal}" * bool(judgement.signal)
    if verb := _VERBS.get(verdict.outcome):
        return f"{left} {verb} {right} ({counts}{signal})."
    return f"{left} against {right}: {counts} ({verdict.outcome}{signal})."


def _few(said: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(excerpt(text, 300) for text in said if text))[:_MOST]
