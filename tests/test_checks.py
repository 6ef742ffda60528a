import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptassay.checks.answers import quoted_cases, recurring
from promptassay.checks.assertions import describe, failure, is_lost
from promptassay.checks.derived import derive
from promptassay.prompt.cases.model import Assertion
from tests.support.texts import prompt, row, unmark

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
    ("marked", "check"),
    [
        ("🚚 Help. «Answer in at most 50 words.» {{x}}", "has at most 50 words"),
        ("- «Keep your reply under 1,000 characters»", "has at most 999 characters"),
        ("«Summarise {{x}} in two sentences.»", "has at most 2 sentences"),
        ("«Use 10-20 words.»", "has 10 to 20 words"),
        ("«The response must be at least 3 sentences.»", "has at least 3 sentences"),
        ("«Be brief: 30 words or fewer.»", "has at most 30 words"),
        ("«Do not exceed 40 words.»", "has at most 40 words"),
        ("«Reply in JSON.» Use at most 5 words.", "is JSON"),
        ("«Return only valid JSON, with no code fence.»", "is JSON"),
        ("«Return a JSON object with the keys a or b.»", "is JSON"),
        ("---\noutput:\n  «format: json»\n---\nHi", "is JSON"),
        ("«Answer with one of: a, `b c`, or d.»", "is one of a, b c, d"),
        ("«Answer with yes or no.» If unsure, say no.", "is one of yes, no"),
        ("«Classify the review as good, bad or mixed.»", "is one of good, bad, mixed"),
        ("«Respond in JSON.» If there is no date, return null for it.", "is JSON"),
        ("«Answer yes or no.» Do not explain.", "is one of yes, no"),
        (
            "«Classify it as one of the following:»\n- spam: ads\n- ham\n\n{{x}}",
            "is one of spam, ham",
        ),
        (
            "«Reply with exactly one of these labels and nothing else: when, if.»",
            "is one of when, if",
        ),
    ],
)
def test_an_instruction_derives_a_check_on_its_sentence(marked, check):
    text, span = unmark(marked)
    assert [(describe(found), found.span) for found in derive(prompt(text))] == [(check, span)]


@pytest.mark.parametrize(
    "text",
    [
        "If it is urgent,\nanswer in at most 5 words.",
        "When the user is new:\n- Use at most 5 words.",
        "{{#if short}}Answer in at most 5 words.{{/if}}",
        "Write a title of at most 5 words.",
        "Use at most 5 words per bullet.",
        "Write sentences of at most 12 words.",
        "Summarise it in 50 words.",
        "The input has at most 50 words.",
        "The input is in JSON.",
        "Do not reply in JSON.",
        "Reply in JSON or YAML.",
        "Reply with JSON inside <answer> tags.",
        "Think it through first. Then reply in JSON.",
        "Answer with one of: a, b. Then explain why.",
        "Use one of these tools: search, read.",
        "Answer with care or not at all.",
        "Example:\nReply in JSON.",
        "Summarise the logs below, which are in JSON.",
        "Answer questions about working with JSON.",
        "Write a Python function that returns the user as JSON.",
        "Respond in JSON. If it is not an order, reply with the word NONE.",
        "If the user asks for raw data:\n\n- Respond in JSON.",
        "Summarise the ticket in one sentence. Then list the action items.",
        "Summarise the article in two sentences and suggest three tweets.",
        "Answer in under 50 words. If asked for detail, use up to 300 words.",
        "Use at most 5 words.{{#if long}} Use 90 words.{{/if}}",
        "Use at most 3 sentences for the greeting.",
        "## When the user is angry\nReply in at most 2 sentences.",
        "Classify the review as positive or negative. Quote the words that show it.",
        "Answer yes or no. If you cannot tell, say so.",
        "Reply with empathy or humour.",
        "<example>Reply in JSON.</example>",
        "```\nReply in JSON.\n```",
        "{{! Reply in JSON. }}",
        '{{role "system"}}Help.{{role "user"}}Reply in JSON.{{role "model"}}No.{{role "user"}}{{x}}',
    ],
)
def test_what_is_conditional_partial_or_an_example_derives_nothing(text):
    assert derive(prompt(text)) == []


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
