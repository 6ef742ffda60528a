"""An optimisation, for the terminal."""

from collections.abc import Iterator

from promptassay.checks.split import FEWEST
from promptassay.protocol.optimization import Optimization


def milestones(state: Optimization) -> Iterator[tuple[str, str]]:
    """What has happened so far, each with its label."""
    sizes = state.split
    if sizes.held_out:
        parts = f"{sizes.seen} seen by the writer, {sizes.accepting} accepting"
        yield "cases", f"{parts}, {sizes.held_out} held out"
    else:
        yield "cases", f"too few to hold any out, which takes {FEWEST} that differ"
    if state.start:
        yield "start", f"{state.start}" + ", on the accepting cases" * bool(sizes.held_out)
    yield from ((f"round {played.number}", str(played)) for played in state.rounds)
