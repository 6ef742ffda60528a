"""An optimisation, for the terminal."""

from collections.abc import Iterator

from promptassay.checks.split import FEWEST
from promptassay.protocol.optimization import Optimization


def milestones(state: Optimization) -> Iterator[tuple[str, str]]:
    """What has happened so far, each with its label."""
    sizes = state.split
    if sizes.held_out:
        parts = f"{sizes.seen} for the writer, {sizes.accepting} to accept a round"
        yield "cases", f"{parts}, {sizes.held_out} held out"
    else:
        yield "cases", f"fewer than {FEWEST} different ones, so none is held out"
    if state.start:
        yield "start", str(state.start)
    yield from ((f"round {played.number}", str(played)) for played in state.rounds)
