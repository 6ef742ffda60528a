import pytest

from promptassay.checks.contradictions import clashing_counts, contradictions
from promptassay.checks.examples import broken_examples
from tests.support.texts import prompt, unmark

JSON_HEADER = "---\noutput:\n  format: json\n---\n"
SCHEMA = "---\noutput:\n  schema:\n    name: string\n    mood?(enum): [calm, cross]\n---\n"


def chat(rules, reply):
    return f'{{{{role "system"}}}}{rules}{{{{role "user"}}}}Hi{{{{role "model"}}}}{reply}{{{{role "user"}}}}{{{{x}}}}'


def check(rule, marked, message):
    text, span = unmark(marked)
    found = list(rule(prompt(text)))
    assert [place for place, _ in found] == [span]
    assert message in found[0][1]


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        (
            "🚚 Keep it under 50 words.\r\n«Write at least 200 words.»",
            "at least 200 words, which contradicts “🚚 Keep it under 50 words.”",
        ),
        ("Give exactly 3 bullets. Be kind. «Use 5 bullet points.»", "exactly 5 bullet points"),
        ("Do not use bullet points.\n«Answer in 3 bullets.»", "exactly 3 bullet points"),
        ("Respond only with JSON.\n«Reply in plain text.»", "plain text"),
        ("You only output Markdown.\n«Return only valid JSON.»", "JSON"),
        ("Format your answer in Markdown.\n«Do not use Markdown.»", "no Markdown"),
        ("Answer in French.\n\n## Tone\n«Always reply in German.»", "German"),
        ("Write in lowercase. «Reply in all caps.»", "upper case"),
        ('Always include the word "sorry". «Never say "Sorry".»', "without “Sorry”"),
        ('Never say "thank you". «End every reply with "Thank you".»', "with “thank you”"),
        ("«Use between 200 and 100 words.»", "the minimum, 200, is above the maximum, 100"),
        ("«Write at least 300 words but no more than 100 words.»", "both"),
        ("«Write at least 300 words and keep it under 100 words.»", "both"),
        (
            "Answer in one sentence.\n«Your answer must have at least three paragraphs.»",
            "3 paragraphs",
        ),
        ("Keep the reply under 100 characters.\n«Write at least 200 words.»", "200 words"),
        (
            "The summary must be under 50 words.\n«Make the summary at least 100 words.»",
            "100 words",
        ),
        (
            "Write a summary of at most 50 words.\n«The summary should be 200-300 words.»",
            "200 to 300",
        ),
        (
            "## Git\nKeep the subject line under 50 characters.\n## Review\n«Subject lines must be at least 60 characters.»",
            "60 characters",
        ),
        ("- Maximum line length: 80\n- «Limit lines to 120 characters.»", "120 characters"),
        (
            "- Line length is 88 characters.\n- «Use a maximum line length of 120 characters.»",
            "120 characters",
        ),
        (
            "Keep functions under 20 lines.\n«Functions should be at least 50 lines long.»",
            "50 lines",
        ),
        (
            "Each bullet must be at most 10 words.\n«Write at least 20 words per bullet.»",
            "20 words",
        ),
        ("Extract a summary in 25 words.\n«The summary must be at least 100 words.»", "100 words"),
        (
            "## Overview\nKeep your response under 50 words.\n## Testing\n«Write at least 200 words.»",
            "200 words",
        ),
        (
            "---\nconfig:\n  maxOutputTokens: 100\n---\n«Write an essay of at least 500 words.»",
            "limit of 100 tokens",
        ),
        (
            "---\nconfig:\n  maxOutputTokens: 100\n---\n«Write a 500-word essay.»",
            "limit of 100 tokens",
        ),
        (JSON_HEADER + "«Do not use JSON.»", "declares its output to be JSON"),
        (JSON_HEADER + "«Reply in plain prose, not JSON.»", "declares its output to be JSON"),
    ],
)
def test_a_contradiction_is_marked_on_the_later_sentence(marked, message):
    check(contradictions, marked, message)


@pytest.mark.parametrize(
    "text",
    [
        "Use at most 200 words. Use at least 50 words.",
        "Use at most 50 words. Use at most 100 words.",
        "Use 10,000-15,000 words.",
        "`a.md` must have at least 120 lines. `b.md` must have at most 20 lines.",
        "Your reply must include a summary of at most 20 words. Your reply must be over 90 words.",
        "Start with a one-sentence verdict. Write at least 3 paragraphs.",
        "Answer in under 50 words. If asked for detail, write at least 200 words.",
        "{{#if a}}Answer in French.{{else}}Answer in German.{{/if}}",
        "Keep the title under 10 words. The body must be at least 200 words.",
        "## Summary\nUse at most 50 words.\n## Analysis\nUse at least 200 words.",
        "## Summary\nUse at most 50 words.\n## Rules\nYour reply must be at least 200 words.",
        "## Step 1\nReply in one sentence.\n## Step 2\nReply in at least 5 sentences.",
        "Write a tweet of at most 20 words. Write an essay of at least 500 words.",
        "Summarise it in at most 20 words. Then summarise it in at least 200 words.",
        "Answer in French. Write code comments in English.",
        "Reply in JSON. Do not use Markdown.",
        "Reply in JSON. The body field must be in Markdown.",
        "Use Markdown. Do not wrap it in a Markdown code block.",
        "Reply in JSON. Do not include anything other than JSON.",
        'Never say "sorry". Include the word "story".',
        "Answer in French.\n<example>Answer in German.</example>",
        "Answer in {{a}} words at most. Write at least 200 words.",
        "Write in 50 words. Use at least 52 words.",
        "Keep the subject line under 50 characters. Keep body lines under 72 characters.",
        "## Python\nLimit lines to 88 characters.\n## Go\nLimit lines to 120 characters.",
        "---\nconfig:\n  maxOutputTokens: 1000\n---\nWrite at least 500 words.",
        JSON_HEADER + "Write the description in plain text.",
        JSON_HEADER + "Do not wrap the JSON in a code fence.",
    ],
)
def test_limits_that_can_be_met_together_are_left_alone(text):
    assert list(contradictions(prompt(text))) == []


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ('🚚 Reply in JSON.\r\n\r\nExample output:\r\n«{"a": 1,}»', "a comma stands before"),
        ("Reply in JSON.\n\n**Example:**\n«```json\n{'a': 1}\n```»", "double quotes"),
        ('Reply in JSON like this:\n«{\n  "a": 1\n  "b": 2\n}»\nBe brief.', "not valid JSON"),
        ('Reply in JSON.\n<example>\n«{"a": [1, 2}»\n</example>', "not valid JSON"),
        (chat("Reply in JSON.", "«The name is Al.»"), "not JSON, against “Reply in JSON.”"),
        (chat("Reply in JSON.", '«Here it is: {"a": 1}»'), "not JSON"),
        (chat("Answer with one of: spam, ham.", "«junk»"), "“junk”, which is not among"),
        (
            "Classify it as good or bad.\n\nText: Fine\nLabel: «mixed»\n\nText: {{x}}\nLabel:",
            "“mixed”",
        ),
        ("Answer with one of: a, b.\n\nExamples:\nfoo -> a\nbar -> «c»", "“c”"),
        (
            "Answer yes or no.\n<example>\n<input>Hi</input>\n<output>«maybe»</output>\n</example>",
            "“maybe”",
        ),
        ("Answer yes or no.\n<example>\nUser: Hi\nAssistant: «maybe»\n</example>", "“maybe”"),
        (
            'Return JSON with the keys "name" and "age".\nExample output: «{"name": "Al", "years": 3}»',
            "`years`",
        ),
        (
            'Return JSON with these fields:\n- `name`: who\n- `age`: how old\n\nExample output: «{"name": "Al"}»',
            "lacks the key `age`",
        ),
        (
            'Reply in JSON:\n{"name": string, "age": number}\n\nExample output: «{"name": "Al", "years": 3}»',
            "`years`",
        ),
        (SCHEMA + 'Example output: «{"name": "Al", "tone": "calm"}»', "`tone`"),
        (SCHEMA + 'Example output: «{"name": "Al", "mood": "sad"}»', "“sad”"),
        (
            'Reply in JSON. `mood` must be one of: calm, cross.\nExample output: «{"mood": "sad"}»',
            "“sad”",
        ),
        ("Use at most 3 words.\n\n## Example response\n\n«This is far too wordy.»", "has 5 words"),
        (
            "Keep the summary under 4 words.\nExample summary: «This is far too wordy.»",
            "has 5 words",
        ),
        ("Summarise it in one sentence.\nExample output: «It rained. We left.»", "has 2 sentences"),
        ('Never say "sorry".\n\nExample reply: «"Sorry, no."»', "says “sorry”"),
        (
            "Answer in exactly 3 bullets.\n\nExample output:\n«- a\n- b»\n\nGo.",
            "has 2 bullet points",
        ),
        (
            "Use at most 2 words.\nBad example output: a b c\nGood example output: «d e f»",
            "has 3 words",
        ),
    ],
)
def test_an_example_that_breaks_the_format_is_marked(marked, message):
    check(broken_examples, marked, message)


@pytest.mark.parametrize(
    "text",
    [
        'Reply in JSON.\nExample output: {"a": 1}',
        'Reply in JSON.\nExample output: {"a": 1, ...}',
        'Reply in JSON.\nExample output: {"a": 1 // a count\n}',
        'Reply in JSON.\nExample output: {"a": number, "b": true/false}',
        'Reply in JSON.\nExample output: {"a": <count>, "b": {{x}}}',
        'Reply in JSON.\nExample output:\n{"a": 1}\nThat is all.',
        "Reply in JSON.\nExample input: {'a': 1}",
        "Reply in JSON.\n<example>Where is my card?</example>",
        "Reply in JSON.\n\nBad example:\n{'a': 1}",
        "Reply in JSON.\n\n## Incorrect\nExample output: {'a': 1}",
        "Reply in JSON.\n<bad_example>\nOutput: {'a': 1}\n</bad_example>",
        "Reply in JSON. If there is no order, reply with NONE.\nExample output: NONE",
        "Be kind.\nExample output: {'a': 1}",
        chat("Reply in JSON.", "Understood."),
        chat("Reply in JSON.", "{{earlier}}"),
        '{{role "user"}}Reply in JSON.{{role "model"}}{"a":',
        chat("Answer with one of: spam, ham.", "Spam."),
        "Answer with one of: spam, ham.\nExample output: <label>",
        "Answer with one of: spam, ham.\n<example>Buy now</example>",
        "Use at least 100 words.\nExample output: Once upon a time",
        "Keep the title under 3 words.\nExample output: This is the whole reply.",
        "Use at most 3 words.\nExample input: This is a long question.",
        "Answer in 3 bullets.\nExample output:\n- a\n- ...",
        'Never say "sorry".\nExample:\nUser: sorry\nAssistant: No need.',
        SCHEMA + 'Example output: {"name": "Al"}',
    ],
)
def test_sketches_inputs_and_bad_examples_are_left_alone(text):
    assert list(broken_examples(prompt(text))) == []


@pytest.mark.parametrize(
    ("marked", "is_certain"),
    [
        ("Cite at least 6 papers.\n«Never cite more than 2 papers.»", True),
        ("Offer 2-4 recipes.\n«Offer at least nine recipes.»", True),
        ("| Max attempts | 2 |\n\n«Make at least 4 attempts.»", True),
        ("- max_photos: 3\n- «Include 5 or more photos.»", True),
        ("Use at most 1 emoji per post.\n«Use at least 3 emojis per post.»", True),
        ("Allow at most 2 review rounds.\n«Maximum 4 review rounds.»", False),
        ("Branch coverage must be at least 70%.\n«Keep coverage above 85%.»", False),
        ("Keep the talk under 10 minutes.\n«The talk should last at least 20 minutes.»", False),
        ("## Research\nUse at most 2 links.\n## Delivery\n«Give at least 5 links.»", False),
    ],
)
def test_limits_on_any_noun_are_compared(marked, is_certain):
    text, span = unmark(marked)
    assert [(at, sure) for at, _, sure in clashing_counts(prompt(text))] == [(span, is_certain)]


@pytest.mark.parametrize(
    "text",
    [
        "Cite at least 2 papers. Cite at most 6 papers.",
        "Offer 2-8 recipes. Offer at least 4 recipes.",
        "Cite at least 6 papers. Cite at most 2 blog posts.",
        "Cite at least 6 papers. Cite at most 2 papers per claim.",
        "Cite at least 6 papers. Cite at most 2 unpublished papers.",
        "Cite at most 2 papers. If asked for a survey, cite at least 6 papers.",
        "Keep the talk under 10 minutes. The break must be at least 20 minutes.",
        "Fewer than 10 files: read them.\nMore than 50 files: sample them.",
        "Gold tier: 9+ stars.\nSilver tier: 5+ stars.",
        "## Quick mode\nRun at most 2 searches.\n## Deep mode\nRun at least 9 searches.",
        "`a.md` must have at least 120 lines. `b.md` must have at most 20 lines.",
        "We sold 3 bikes. They sold 9 bikes.",
    ],
)
def test_limits_on_different_things_do_not_clash(text):
    assert list(clashing_counts(prompt(text))) == []


NESTED = "---\noutput:\n  schema:\n    pets(array):\n      legs: integer\n---\n"
SKELETON = 'Reply in JSON:\n{"size": "small|large", "n": number, "heat": 1-3}\n\nExample output: '


@pytest.mark.parametrize(
    ("template", "wrong", "right", "message"),
    [
        (SCHEMA + "Example output: @", '{"who": "Al", "how": 1}', '{"name": "Al"}', "`who`"),
        (
            NESTED + "Example output: @",
            '{"pets": [{"legs": "four"}]}',
            '{"pets": [{"legs": 4}]}',
            "`pets.legs`",
        ),
        (SKELETON + "@", '{"size": "huge"}', '{"size": "large"}', "“huge”"),
        (SKELETON + "@", '{"n": true}', '{"n": null}', "type number"),
        (SKELETON + "@", '{"heat": 4}', '{"heat": 3}', "outside the range"),
        ("Rate it from one to five.\n\n**Example 1**\ndish: soup\noutput: @", "6", "5", "1 to 5"),
        (
            "Give a confidence between 0 and 1.\nExample output: @",
            "Confidence: 70",
            "Confidence: 0.7",
            "0 to 1",
        ),
        ("Score it with an integer from 1 to 5.\nExample output: @", "2.5", "2", "whole number"),
        ("Rate it from 1 to 5.\n\nquestion: Why?\nanswer: So.\nstars: @", "7", "2", "1 to 5"),
        ("Types: feat, fix.\nExample commit: @", "tidy: sort", "fix(ui): sort", "“tidy”"),
        ("Give dates as YYYY-MM-DD.\nExample reply: @", "On 2 May 2020", "On 2020-05-02", "date"),
        ('Titles must start with "RFC".\nExample title: @', "Caching", "RFC Caching", "“RFC”"),
        ('Begin your reply with "Ahoy".\nExample reply: @', "Land ho.", "Ahoy there.", "“Ahoy”"),
        (
            "Each bullet must be at most 2 words.\nExample output:\n@",
            "- a b\n- c d e",
            "- a b\n- c d",
            "3 words",
        ),
        (
            "Keep the subject line under 12 characters.\nExample commit:\n@",
            "fix: sort the names",
            "fix: sort\nthe names were in no order",
            "19 characters",
        ),
    ],
)
def test_an_example_is_held_to_the_stated_form(template, wrong, right, message):
    check(broken_examples, template.replace("@", f"«{wrong}»"), message)
    assert list(broken_examples(prompt(template.replace("@", right)))) == []
