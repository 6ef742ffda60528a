"""What each derived check lets pass, and what it says of a reply that fails."""

import pytest

from promptassay.checks.assertions import failure
from promptassay.prompt.cases.model import Assertion

FRENCH = "Votre commande est partie hier et elle arrivera chez vous lundi matin."
ENGLISH = "Your order left yesterday and it will reach you on Monday morning."


@pytest.mark.parametrize(
    ("kind", "value", "good", "bad", "why"),
    [
        ("length", ("word", 0, 2), "1. Red\n2. Green", "a b c", "3 words"),
        ("length", ("sentence", 0, 1), "# Title\nOne thing.", "One. Two.", "2 sentences"),
        ("length", ("sentence", 2, 2), "one thing. another.", "one thing.", "1 sentence"),
        ("length", ("paragraph", 2, 2), "# Title\n\nOne.\r\n\r\nTwo.", "One.\nTwo.", "1 paragraph"),
        ("length", ("paragraph", 2, 2), "A.\n\nB.\n***\nC.", "A.\n\nB.\n\nC.", "3 paragraphs"),
        ("length", ("bullet point", 2, 2), "**Hi**\n* a\n  - b\n* c\n* * *", "- a", "1 bullet"),
        ("length", ("bullet point", 0, 0), "1. a", "- a", "1 bullet"),
        ("uses", (("cat",), 1, None), "Two **Cats**", "A bobcat", "lacks"),
        ("uses", (("cat", "I'm"), 0, 0), "A catalogue", "I’m here", "says “I'm”"),
        ("uses", (("猫",), 2, None), "猫和猫", "一只猫", "1 time"),
        ("has-one-of", ("yes", "no"), "Well, no.", "Nobody knows", "none"),
        ("opens-with", ("Dear Al",), "**Dear Al**, hi", "Hi. Dear Al", "does not start"),
        ("closes-with", ("More?",), '"Hi. *More?*"\n', "More? Bye", "does not end"),
        ("no-mark", ("comma",), "It is 1,000 `a, b`", "Well, no", "comma"),
        ("no-mark", ("emoji",), "5 → 6 ✓", "Hi 👋", "👋"),
        ("case", ("lower",), "see https://a.b/C", "so I say", "“I”"),
        ("case", ("upper",), "ÉTÉ 2", "NO way", "“way”"),
        ("language", ("fr",), FRENCH, ENGLISH, "is in English"),
        ("language", ("fr",), "OK, thank you", ENGLISH.upper(), "is in English"),
        (
            "language",
            ("en",),
            "Jean Dupont, Marie Curie, Les Halles, Le Mans, La Rochelle",
            FRENCH,
            "French",
        ),
        ("quoted", (), " “Hi”\n", 'Say "hi"', "not wrapped"),
        ("title", (), "<<Tea>>\nIt is hot.", "<<>>", "no title"),
        ("postscript", ("P.S.",), "Bye\n\nPS: more", "Maps.", "no P.S."),
        ("json-block", (), '```json\n{"a": 1}\n```', "Here: {}", "not JSON"),
    ],
)
def test_a_reply_is_held_to_a_constraint(kind, value, good, bad, why):
    assert failure(Assertion(kind, value), good) is None
    assert why in failure(Assertion(kind, value), bad)
