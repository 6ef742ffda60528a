"""What a change took away from a suite."""

from collections import defaultdict
from collections.abc import Iterator

from promptassay.checks.assertions import describe
from promptassay.prompt.cases.model import GROUP, Assertion, Case, Suite
from promptassay.text.prose import excerpt
from promptassay.text.secrets import redacted

_PRIORITIES = ("optional", "important", "must")


def weakenings(old: Suite, new: Suite) -> list[str]:
    """In words. A check that was changed is among them, as code cannot tell which is stricter."""
    before, after = ({name for case in s.cases for name in case.variables} for s in (old, new))
    # A variable that is added to the suite, dropped or renamed leaves each case the one it was.
    names = before if before <= after else None if len(before) == len(after) else before & after
    now: dict[object, list[Case]] = defaultdict(list)
    for case in new.cases:
        now[_identity(case, names)].append(case)
    found = []
    for case in (case for case in old.cases if not case.variant):
        name = f"{case.name} ({excerpt(redacted(case.input), 50)})"
        if successors := now[_identity(case, names)]:
            losses = min((list(_losses(case, other)) for other in successors), key=len)
            found += [f"{name}: {loss}" for loss in losses]
        else:
            found.append(f"{name} was removed")
    priorities = {text: priority for priority, text in new.criteria}
    for priority, text in old.criteria:
        if text not in priorities:
            found.append(f"the criterion “{excerpt(text, 80)}” was removed or reworded")
        elif _PRIORITIES.index(priorities[text]) < _PRIORITIES.index(priority):
            found.append(f"“{excerpt(text, 80)}” went from {priority} to {priorities[text]}")
    if old.cases and old.modality == "text" != new.modality:
        found.append(f"no case runs with the modality {new.modality}")
    if old.genre and old.genre != new.genre:
        found.append(f"the genre {old.genre} no longer applies")
    return found


def _identity(case: Case, names: set[str] | None) -> object:
    """By the variables with these names, or without any by the values alone."""
    named = [pair for pair in case.variables.items() if names and pair[0] in names]
    values = sorted(map(repr, named if names else case.variables.values()))
    return tuple(values), case.turns, case.rivals is None


def _losses(old: Case, new: Case) -> Iterator[str]:
    if new.obstacle and not old.obstacle:
        yield "it can no longer be run"
    elif _bars(new.whole) and _bars(new.whole) != _bars(old.whole):
        was, now = _bars(old.whole), _bars(new.whole)
        if len(now) != len(was) or any(a < b for a, b in zip(now, was, strict=True)):
            yield "it needs a lower score to pass"
    remaining = [assertion for assertion, _ in new.whole.leaves()]
    for assertion, _ in old.whole.leaves():
        same = [a for a in remaining if _subject(a) == _subject(assertion)]
        if not same:
            yield f"“{excerpt(describe(assertion), 80)}” was removed or changed"
        elif all(_is_laxer(other, assertion) for other in same):
            yield f"“{excerpt(describe(assertion), 80)}” has a laxer weight or threshold"


def _bars(group: Assertion) -> list[float]:
    """The thresholds of a group and of those inside it."""
    inner = [bar for member in group.value if member.type == GROUP for bar in _bars(member)]
    return [group.threshold, *inner] if group.threshold else inner


def _subject(assertion: Assertion) -> object:
    return assertion.type, assertion.value, assertion.negated, bool(assertion.obstacle)


def _is_laxer(new: Assertion, old: Assertion) -> bool:
    was, now = old.threshold or 0, new.threshold or 0
    return new.weight < old.weight or (now < was if new.type == "llm-rubric" else now > was)
