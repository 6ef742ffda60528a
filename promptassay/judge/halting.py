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
    signals = rounds[-1].stop_signals if rounds else None
    if passed:
        return "passed"
    if signals and signals.overfit_risk == "high":
        return "review"
    if not winnable:
        return "stop"
    if len(rounds) > 1 and all(earlier.gain < _NEGLIGIBLE for earlier in rounds[-2:]):
        return "converged"
    return "budget_exhausted" if len(rounds) >= most else None
