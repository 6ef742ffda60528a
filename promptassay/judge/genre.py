"""Which genre a prompt is of, where its tests do not say, and criteria that can be observed."""

import re

from promptassay.text.prose import FUNCTION_WORDS, without_code, words

# The cues that stand in a prompt of each genre. The genre with the most wins, then the first.
_CUES = {
    "agent_system": r"\btool(?:s| calls?)\b|\bfunction calls?\b|\bsub-?agents?\b|\bautonomous",
    "rewrite_light": r"\b(?:proofread|copy-?edit|rephrase|reword|paraphrase|polish|translate)\b"
    r"|\b(?:fix|correct) (?:the |any |all )?(?:grammar|spelling|typos)|\brewrite\b",
    "extract": r"\bextract\b|\bpull out\b|\bparse\b|\bfill in the (?:fields|form)\b",
    "creative": r"\b(?:write|compose|create|generate|tell me)\b[^.\n]{0,30}\b(?:story|poem|haiku"
    r"|song|lyrics|slogans?|taglines?|limerick|joke|recipe|ad|advert\w*|essay|article|blog post)\b",
    "analytical": r"\b(?:analy[sz]e|assess|evaluate|diagnose|critique|audit|investigate)\b"
    r"|\broot cause\b|\bpros and cons\b",
    "conversation_role": r"\b(?:role-?play|persona|in character|chat ?bot)\b"
    r"|\b(?:support|service|sales) (?:agent|assistant|rep\w*)\b|\b(?:tutor|coach|concierge)\b",
}
_OPENING = 1500  # characters; a prompt says what it is for before it goes into detail

_DOES_THE_TASK = "does the whole task, with no error or filler that its reader would have to mend"
_OBSERVABLE = {
    word: meaning
    for names, meaning in {
        "good great excellent best nice quality strong solid well": _DOES_THE_TASK,
        "helpful useful valuable": "answers what was asked, with something that can be acted on",
        "engaging compelling catchy interesting fun punchy": "opens with something specific, and "
        "has a concrete detail or image in place of general praise",
        "clear readable understandable": "can be followed on one reading, with no unexplained term",
        "professional polished": "has no slang, blame or slip of grammar",
        "natural human authentic": "has no stock phrase or wording that nobody would say aloud",
        "friendly warm": "addresses the reader directly and courteously",
        "creative original": "has an idea or image beyond the most obvious one",
        "concise succinct": "has no sentence that could go without loss",
        "accurate correct": "states nothing that the input or common knowledge contradicts",
    }.items()
    for word in names.split()
}
_EMPTY = FUNCTION_WORDS | frozenset(
    "very really high must sounds sound reads feels looks written writing copy text reply response "
    "answer output content tone style result".split()
)


def infer_genre(instructions: str, *, asks_for_json: bool, converses: bool) -> str:
    if converses:
        return "conversation_role"
    opening = without_code(instructions[:_OPENING]).lower()
    counts = {genre: len(re.findall(cues, opening)) for genre, cues in _CUES.items()}
    best = max(counts, key=lambda genre: counts[genre])
    if counts[best]:
        return best
    return "extract" if asks_for_json else "general"


def observable(criterion: str) -> str:
    """A criterion that is nothing but praise, such as "good copy", with what would show it."""
    said = [part for word in words(criterion) for part in word.split("-") if part not in _EMPTY]
    if not said or not all(word in _OBSERVABLE for word in said):
        return criterion
    meanings = "; and ".join(dict.fromkeys(_OBSERVABLE[word] for word in said))
    return f"{criterion.rstrip('.')}, that is: it {meanings}"
