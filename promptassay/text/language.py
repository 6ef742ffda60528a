"""Which human language a text is written in.

For a prompt, its script and function words tell enough. A reply goes to a statistical model.
"""

import unicodedata
from collections import Counter
from functools import cache
from typing import Any

from promptassay.text.prose import is_unspaced, words

_FUNCTION_WORDS = {
    code: frozenset(listed.split())
    for code, listed in {
        "en": "the this that and with you your of for is are it not from only what each be or",
        "es": "el los las una con para por que del este esta y es eres tu sin solo responde lo",
        "fr": "le les une des du ce cette et est es avec pour dans vous tu pas qui sans au",
        "de": "der die das den dem ein eine einen und ist bist mit für nicht du sie nur zu auf",
        "pt": "os uma um com para por que da este esta você não é em sem apenas responda ao",
        "it": "il gli una con per che della questo questa sei non è di senza solo rispondi",
        "nl": "het een en van met voor niet je dit deze bent zijn alleen op naar",
    }.items()
}
_SCRIPTS = {"HIRAGANA": "ja", "KATAKANA": "ja", "CJK": "zh", "HANGUL": "ko"}

NAMES = dict(
    entry.split(":")
    for entry in """af:Afrikaans ar:Arabic bg:Bulgarian bn:Bengali ca:Catalan cs:Czech cy:Welsh
    da:Danish de:German el:Greek en:English es:Spanish et:Estonian fa:Persian fi:Finnish fr:French
    gu:Gujarati he:Hebrew hi:Hindi hr:Croatian hu:Hungarian id:Indonesian it:Italian ja:Japanese
    kn:Kannada ko:Korean lt:Lithuanian lv:Latvian ml:Malayalam mr:Marathi ms:Malay ne:Nepali
    nl:Dutch no:Norwegian pa:Punjabi pl:Polish pt:Portuguese ro:Romanian ru:Russian sk:Slovak
    sl:Slovenian sr:Serbian sv:Swedish sw:Swahili ta:Tamil te:Telugu th:Thai tl:Tagalog tr:Turkish
    uk:Ukrainian ur:Urdu vi:Vietnamese zh:Chinese""".split()
)
"""The languages that a reply can be held to, by code."""
_ALIKE = ({"id", "ms"}, {"da", "no"}, {"hr", "sr"}, {"cs", "sk"}, {"af", "nl"}, {"hi", "mr", "ne"})
_FEWEST_WORDS = 8


def language(text: str) -> str | None:
    """A language code or the name of a script. None where the text does not show it."""
    found = words(text)
    scripts = Counter(
        _SCRIPTS.get(script, script)
        for word in found
        if word[0].isalpha() and (script := unicodedata.name(word[0], "?").split()[0])
    )
    latin = scripts.pop("LATIN", 0)
    # Prose in any script borrows Latin names and labels, so a third of it is enough.
    # Two Chinese or Japanese characters make about one word.
    if scripts and 2 * scripts.total() - scripts["zh"] - scripts["ja"] >= latin:
        return "ja" if scripts["ja"] else scripts.most_common(1)[0][0]
    hits = Counter({code: sum(w in own for w in found) for code, own in _FUNCTION_WORDS.items()})
    (best, most), (_, second) = hits.most_common(2)
    return best if most > second and most * 15 >= len(found) else None


def changes_language(old: str, added: str) -> bool:
    """Whether `added` is plainly in a language that `old` is not written in."""
    theirs, ours = language(added), language(old)
    if theirs == ours or len(words(added)) < 3:
        return False
    if theirs is None:  # Latin script, but no language of ours
        return is_unspaced(old) and ours not in _FUNCTION_WORDS and len(words(added)) > 5
    if ours is None and theirs in _FUNCTION_WORDS:
        # English orders can do without function words; other languages show in their accents.
        looks_english = old.isascii() and len(words(old)) < 25
        return (theirs == "en") != looks_english and _FUNCTION_WORDS[theirs].isdisjoint(words(old))
    return {theirs, ours} != {"ja", "zh"} or ours == "zh"


def other_language(text: str, expected: str) -> str | None:
    """The language of `text`, if it is long enough to tell and plainly not the expected one."""
    spaced = [token for token in text.split() if any(map(str.isalpha, token))]
    if (len(words(text)) // 2 if is_unspaced(text) else len(spaced)) < _FEWEST_WORDS:
        return None
    # A list of names, in capitals or in title case, shows no language.
    if text != text.upper() and sum(token[0].isupper() for token in spaced) > 0.7 * len(spaced):
        return None
    odds: dict[str, float] = dict(_identifier().rank(text[:20_000].lower()))
    best = max(odds, key=odds.__getitem__)
    alike = any({best, expected} <= group for group in _ALIKE)
    return best if odds[best] > 0.9 and odds[expected] < 0.01 and not alike else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(list(NAMES))
    return identifier
