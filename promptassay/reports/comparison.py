"""A comparison, for the terminal."""

from collections.abc import Iterator

from promptassay.protocol.comparison import CONFLICTS, Comparison


def table(comparison: Comparison) -> list[str]:
    """A row for each slot, the best first, under a row of headings."""
    roles = {entry.slot: entry for entry in comparison.roles}
    rows = [["slot", "model", "role", "quality", "length cost", ""]]
    for entry in comparison.ranking.objectives:
        role = roles[entry.slot]
        rows.append(
            [
                entry.slot,
                role.model,
                f"{role.role} ({role.source})" if role.role else "",
                "not scored" if entry.quality is None else f"{entry.quality:.2f}",
                f"{entry.length_cost:g}",
                entry.trade_off if comparison.mode == "generic" else "",
            ]
        )
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def remarks(comparison: Comparison) -> Iterator[tuple[str, str]]:
    """Each with its label."""
    insights = comparison.insights
    yield from (("pair", said) for said in insights.pair_highlights)
    yield from (("evidence", said) for said in insights.evidence_highlights)
    yield from (("lesson", said) for said in insights.learnable_signals)
    yield from (("overfit", said) for said in insights.overfit_warnings)
    yield from (
        ("conflict", f"{CONFLICTS[name].capitalize()}.") for name in insights.conflict_signals
    )
    if merge := comparison.complementarity:
        yield "merge", f"{merge.stronger_candidate_id} does better in “{merge.criterion}”."
    if signals := comparison.stop_signals:
        state = f"Headroom {signals.improvement_headroom}, overfit risk {signals.overfit_risk}"
        yield signals.stop_recommendation, f"{state}: {'; '.join(signals.stop_reasons)}."
