import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptassay.checks.answers import quoted_cases, recurring
from promptassay.checks.assertions import failure, is_lost
from promptassay.prompt.cases.model import Assertion
from tests.support.texts import prompt, row

SCHEMA = {"type": "object", "required": ["a"]}


@pytest.mark.parametrize(
    ("kind", "value", "good", "bad", "why"),
    [
        ("equals", "a", "a", "a\n", "white space"),
        ("expected", "a", " a\n", "A", "upper and lower"),
        (
            "equals",
            {"a": [1], "b": None},
            '{"b":null,"a":[1.0]}',
            '{"a": [true], "b": null}',
            "`a[0]` is true, not 1",
        ),
        ("equals", {"a": 1}, '{"a": 1}', '{"a": 1, "b": 2}', "`b` is not expected"),
        ("contains", "Hi", "Oh Hi", "oh hi", "lacks"),
        ("icontains", "STRASSE", "Straße 1", "Weg", "lacks"),
        ("regex", r"(?<n>\d+) kg$", "is 12 kg", "12 g", "does not match"),
        ("is-json", None, "[1]", '```json\n{"a": 1}\n```', "code fence"),
        ("is-json", None, "{}\n", "{} And more", "goes on after"),
        ("is-json", None, "1", '{"a": NaN}', "nan"),
        ("is-json", SCHEMA, '{"a": 1}', "{}", "'a' is a required property"),
        ("one-of", ("yes", "no"), "Yes.", "yes, sure", "not one of"),
        ("length", ("word", 0, 3), "- it's well-known, no?", "a b c d", "4 words"),
        ("length", ("sentence", 2, 2), "One. Two is 2.5!", "One.", "1 sentence"),
    ],
)
def test_assertions_and_their_negations(kind, value, good, bad, why):
    assert failure(Assertion(kind, value), good) is None
    assert why in failure(Assertion(kind, value), bad)
    assert failure(Assertion(kind, value, negated=True), bad) is None
    assert "should not" in failure(Assertion(kind, value, negated=True), good)


@given(
    st.sampled_from(
        [
            (Assertion("expected", "ab c"), ["ab c", " ab c\n"]),
            (Assertion("one-of", ("a.b", "c")), ["**A.b**.", ' "c" ']),
            (Assertion("is-json"), [' {"a": 1}', "null", "-1", '"x"']),
        ]
    ),
    st.data(),
)
def test_no_start_of_a_passing_reply_is_given_up(pair, data):
    assertion, passing = pair
    reply = data.draw(st.sampled_from(passing))
    assert failure(assertion, reply) is None
    assert not is_lost(assertion, reply[: data.draw(st.integers(0, len(reply)))])
    assert is_lost(assertion, "Well, I think")


@pytest.mark.parametrize(
    ("answers", "labels"),
    [
        (["a", "b", "a", "b", None], ["a", "b"]),
        (["a", "b", "a", "b", "a", "c"], ["a", "b", "c"]),
        (["a", "b", "c", "a"], []),
        (["a", "a", "a"], []),
        (["a long sentence of an answer", "b"] * 3, []),
        ([{"a": 1}, {"a": 2}] * 2, []),
    ],
)
def test_labels_are_answers_that_recur(answers, labels):
    assert recurring(answers) == labels


@pytest.mark.parametrize(
    ("text", "given", "quoted"),
    [
        ("Example: “Where is my new  card?” → lost", "where is my new card", True),
        ("Word: hot\nOpposite: cold", "hot", True),
        ('hot{{role "model"}}cold', "hot", True),
        ("Opposites of words such as hot.", "hot", False),
        ("Answer with one of: hot, cold.", "hot", False),
        ("Where is my new cardigan?", "where is my new card", False),
        ("例如：我的包裹到哪里了呢？", "我的包裹到哪里了呢", True),
    ],
)
def test_a_case_that_the_prompt_quotes(text, given, quoted):
    cases = [row({"x": x, "tone": "kind", "expected": "cold"}, 1) for x in (given, "other")]
    assert quoted_cases(prompt(text), cases) == ({0} if quoted else set())
