"""Instructions that no reply can follow together."""

from collections.abc import Iterator
from dataclasses import replace

from promptassay.checks.constraints.size import bounds
from promptassay.checks.constraints.wording import uses
from promptassay.checks.derived.clauses import Via
from promptassay.checks.derived.conflicts import SIZES, conflict, is_impossible, rivals
from promptassay.checks.derived.count_conflicts import A_CASE, ANOTHER, CODE, Clash, clashes
from promptassay.checks.derived.demand import Demand
from promptassay.checks.derived.formats import JSON
from promptassay.checks.derived.framing import SET_PHRASE
from promptassay.checks.derived.stated import LIMITS, Stated, stated
from promptassay.prompt.model import Prompt
from promptassay.text.language import NAMES
from promptassay.text.prose import count, excerpt
from promptassay.text.spans import Span

_FEWEST_TOKENS = {"word": 1.0, "token": 1.0, "character": 1 / 6, "sentence": 4.0, "paragraph": 12.0}
_FORMATS = {"json": "JSON", "markdown": "Markdown", "yaml": "YAML", "xml": "XML"}
_MOST_BANS = 200
_GIVEN = ("input", "question", "request", "query", "text", "file")


def contradictions(prompt: Prompt) -> Iterator[tuple[Span, str]]:
    """Each contradiction once, on the later of its sentences."""
    said, reported = stated(prompt), set()
    for demand, message in _found(said):
        if demand.sentence not in reported:
            reported.add(demand.sentence)
            yield demand.sentence.span, message


def clashing_counts(prompt: Prompt) -> Iterator[tuple[Span, str, bool]]:
    """Likewise for limits on any noun or quantity, each with whether the clash is certain."""
    reported = set()
    for clash in sorted(clashes(stated(prompt).reading), key=lambda clash: not clash.is_certain):
        if (sentence := clash.later.sentence) not in reported:
            reported.add(sentence)
            yield sentence.span, _count_message(prompt, clash), clash.is_certain


def _count_message(prompt: Prompt, clash: Clash) -> str:
    quote = excerpt(prompt.say(clash.earlier.sentence.span), 70)
    verb = "contradicts" if clash.is_certain else "seems to disagree with"
    limit = clash.later.sentence.text[clash.later.amount.start : clash.later.amount.end]
    return f"This limit, “{limit.strip()}”, {verb} “{quote}”"


def _found(said: Stated) -> Iterator[tuple[Demand, str]]:
    demands = said.demands(LIMITS)
    for demand in filter(is_impossible, demands):
        _, least, most = demand.value
        fault = f"the minimum, {least:,}, is above the maximum, {most:,}"
        yield demand, f"No reply can meet this: {fault}."
    demands = sorted([*demands, *_in_set_phrases(said, demands)], key=lambda d: d.sentence.span)
    firm = [demand for demand in demands if not demand.conditional and not is_impossible(demand)]
    for demand in firm:
        if message := _against_header(said, demand):
            yield demand, message
    for earlier, later in rivals(firm):
        clash = conflict(earlier, later) or _two_widths(earlier, later)
        if clash and _same_text(said, earlier, later):
            yield later, _message(said.reading.prompt, earlier, later)


def _message(prompt: Prompt, earlier: Demand, later: Demand) -> str:
    wanted = _wanted(later, earlier)
    if earlier.sentence is later.sentence:
        return f"This asks both for {_wanted(earlier, later)} and for {wanted}."
    quote = excerpt(prompt.say(earlier.sentence.span), 70)
    return f"This asks for {wanted}, which contradicts “{quote}”"


def _in_set_phrases(said: Stated, demands: list[Demand]) -> Iterator[Demand]:
    """A set opening or closing phrase requires any banned word that it holds."""
    bans = (d.value[0] for d in demands if d.type == "uses" and d.value[2] == 0)
    banned = sorted({word for words in bans for word in words})[:_MOST_BANS]
    for demand in said.demands((SET_PHRASE,)) if banned else ():
        held = tuple(word for word in banned if uses(((word,), 0, 0), demand.value[0]))
        yield replace(demand, type="uses", value=(held, 1, None))


def _against_header(said: Stated, demand: Demand) -> str | None:
    header = said.reading.prompt.header
    if demand.type in SIZES and (limit := header.parameters.get("max_tokens")):
        unit, least = demand.value[:2]
        in_reply = demand.name not in _GIVEN and not (demand.name and said.instructs_agent)
        if least * _FEWEST_TOKENS.get(unit, 0) > limit and in_reply:
            room = f"the file's limit of {count(limit, 'token')}"
            return f"This asks for {_wanted(demand, demand)}, more than fits in {room}."
    if header.json_output and demand.type in ("format", "not-format"):
        denies = (demand.value == (JSON,)) == (demand.type == "not-format")
        # A field of the declared output may well be in Markdown or plain text.
        whole = demand.via in (Via.NOUN, Via.VERB) or (demand.value == (JSON,) and not demand.name)
        if denies and whole:
            wanted = _wanted(demand, demand)
            return f"This asks for {wanted}, but the file declares its output to be JSON."
    return None


def _two_widths(one: Demand, other: Demand) -> bool:
    """A line has one width, so two ceilings on it disagree although the lower meets both."""
    if not all(d.type == "length" and d.value[0] == "character" for d in (one, other)):
        return False
    widths = one.value[2], other.value[2]
    on_lines = _singular(one.name).endswith("line") and one.sentence is not other.sentence
    return on_lines and None not in widths and abs(widths[0] - widths[1]) > 1


def _singular(name: str) -> str:
    return name.removesuffix("s").removesuffix(" point").replace("summarie", "summary")


def _same_text(said: Stated, one: Demand, other: Demand) -> bool:
    apart = one.section != other.section
    if apart and all(A_CASE.search(demand.section) for demand in (one, other)):
        return False
    if one.name and _singular(one.name) == _singular(other.name):
        ours, theirs = ({*CODE.findall(f"{d.section} {d.sentence.masked}")} for d in (one, other))
        if (ours and theirs and ours != theirs) or ANOTHER.match(other.sentence.masked):
            return False
        # "Write a tweet of …" twice asks for two tweets.
        twice = one.via is other.via is Via.TASK and one.sentence is not other.sentence
        return one.name == "summary" or not twice
    if not (said.is_about_reply(one) and said.is_about_reply(other)):
        return False
    if one.sentence is other.sentence and one.type not in SIZES:
        return False
    return not apart or (_reaches(one, other) and _reaches(other, one))


def _reaches(demand: Demand, other: Demand) -> bool:
    """With no subject, it is about its section. But what a section needs, the reply needs."""
    if demand.via is not Via.IMPLIED or not demand.section or demand.type == "uses":
        return True
    return demand.type in SIZES and other.value[2] is not None and demand.value[1] > other.value[2]


def _wanted(demand: Demand, other: Demand) -> str:
    """What a demand asks for, as far as it concerns the other."""
    what, *limits = demand.value
    if demand.type == "length":
        return bounds(limits[0], limits[1], what)
    if demand.type == "rough-length":
        return f"about {count(limits[2], what)}"
    if demand.type == "uses":
        theirs = {word.casefold() for word in other.value[0]}
        word = next(word for word in what if word.casefold() in theirs)
        if limits in ([0, 0], [1, None]):
            return f"a reply {'with' if limits[0] else 'without'} “{word}”"
        return f"“{word}” {bounds(limits[0], limits[1], 'time')}"
    if demand.type == "language":
        return NAMES[what]
    if demand.type == "case":
        return f"{what} case"
    return f"{'no ' * (demand.type == 'not-format')}{_FORMATS.get(what, what)}"
