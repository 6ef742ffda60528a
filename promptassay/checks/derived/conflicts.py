"""Demands that no reply can meet together."""

from collections.abc import Iterable, Iterator

from promptassay.checks.derived.demand import Demand

SIZES = ("length", "rough-length")
"""A rough length's value is its unit, generous bounds, and the number that was stated."""
_FEWEST = {
    ("word", "character"): 3,
    ("sentence", "character"): 10,
    ("sentence", "word"): 2,
    ("bullet point", "word"): 1,
    ("paragraph", "character"): 30,
    ("paragraph", "word"): 6,
    ("paragraph", "sentence"): 1,
}
"""How many of the second unit it takes, at the very least, to make one of the first."""
_COMPATIBLE_FORMATS = ({"markdown", "yaml"}, {"markdown", "xml"})


def is_impossible(demand: Demand) -> bool:
    """“Between 200 and 100 words”."""
    return demand.type in ("length", "uses") and _exceeds(demand, demand)


def conflict(one: Demand, other: Demand) -> bool:
    """Given that both are about the same text."""
    if {one.type, other.type} == {"format", "not-format"}:
        return one.value == other.value
    if one.type in SIZES and other.type in SIZES:
        return _outgrows(one, other) or _outgrows(other, one)
    if one.type != other.type:
        return False
    if one.type == "uses":
        return not set(topics(one)).isdisjoint(topics(other)) and (
            _exceeds(one, other) or _exceeds(other, one)
        )
    if one.type == "format" and {*one.value, *other.value} in _COMPATIBLE_FORMATS:
        return False
    return one.type in ("format", "language", "case") and one.value != other.value


def topics(demand: Demand) -> list[str]:
    """Demands can conflict only if they share one of these."""
    if demand.type == "uses":
        return [f"uses {word.casefold()}" for word in demand.value[0]]
    return [demand.type.removeprefix("not-").removeprefix("rough-")]


def rivals(demands: Iterable[Demand], memory: int = 40) -> Iterator[tuple[Demand, Demand]]:
    """Pairs on one topic, the earlier first. Each meets only so many others, to stay linear."""
    seen: dict[str, dict[object, Demand]] = {}
    for demand in demands:
        for topic in topics(demand):
            earlier = seen.setdefault(topic, {})
            yield from ((other, demand) for other in earlier.values())
            earlier[demand.type, demand.value, demand.name, demand.section] = demand
            if len(earlier) > memory:
                del earlier[next(iter(earlier))]


def _outgrows(floor: Demand, ceiling: Demand) -> bool:
    units = floor.value[0], ceiling.value[0]
    if units[0] == units[1]:
        return _exceeds(floor, ceiling)
    # "Three paragraphs, two sentences long" nests one unit in the other.
    if floor.sentence is ceiling.sentence or ceiling.value[2] is None:
        return False
    return bool(floor.value[1] * _FEWEST.get(units, 0) > ceiling.value[2] > 0)


def _exceeds(floor: Demand, ceiling: Demand) -> bool:
    return ceiling.value[2] is not None and bool(floor.value[1] > ceiling.value[2])
