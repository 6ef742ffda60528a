"""When an optimisation stops."""

from collections.abc import Sequence

from promptassay.protocol.evaluation import Halt
from promptassay.protocol.optimization import Round

_NEGLIGIBLE = 0.02


def halt(rounds: Sequence[Round], most: int, *, passed: bool, winnable: bool) -> Halt | None:
    """`passed`: every case that the loop may use does.

    `winnable`: enough accepting cases fail for a round to be accepted. Wherever a comparison
    recommends `stop`, none does.
    """
    if passed:
        return "passed"
    if rounds and rounds[-1].is_risky:
        return "review"
    if not winnable:
        return "stop"
    if len(rounds) > 1 and all(earlier.gain < _NEGLIGIBLE for earlier in rounds[-2:]):
        reason: Halt = "converged"
    elif len(rounds) >= most:
        reason = "budget_exhausted"
    else:
        return None
    # The candidate that could not be run may have been the one that helps.
    return "error" if rounds[-1].error and not rounds[-1].accepted else reason
