"""Which checks follow from a prompt's instructions."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from promptassay.checks.assertions import describe
from promptassay.checks.contradictions import contradictions
from promptassay.checks.derived import derive
from promptassay.checks.examples import broken_examples
from promptassay.prompt.cases.model import Assertion
from tests.support.texts import prompt, unmark

PARAPHRASES = {
    "has at most 50 words": [
        "No more than fifty words.",
        "Max 50 words.",
        "No links, no hashtags, max 50 words.",
        "Keep the whole thing to 40-50 words maximum.",
        "Use less than a total of 51 words.",
        "50 words max.",
        "Length: 50 words or less",
        "Word limit: 50",
        "Limit yourself to 50 words.",
        "Never write more than 50 words.",
        "Your answer should not be longer than 50 words.",
        "Responses must not exceed 50 words.",
        "Keep responses short (50 words maximum).",
        "Keep your answers brief, at most 50 words.",
        "The total number of words in your response should be 50 or less.",
        "Make sure the whole reply is within 50 words.",
        "Stay within a 50-word limit.",
        "Explain tides to a child in 50 words or fewer.",
        "Write a toast. The toast must be warm and have at most 50 words.",
        "Write a toast. It should be no longer than 50 words.",
        "# Support bot\n\n## Rules\n\n- Be kind.\n- **Length**: at most 50 words",
        "Follow these rules:\n1. Be kind.\n2. Use at most 50 words.",
        "When answering, use at most 50 words.",
        "If unsure, say so. Answer in at most 50 words.",
        "Please don't go over 50 words.",
    ],
    "has at least 200 words": [
        "Write a 200+ word review of a kettle.",
        "Write no fewer than 200 words.",
        "Your answer must be at least two hundred words long.",
        "Use a minimum of 200 words.",
        "Give me a history of tea, in 200 words or more.",
        "Can you write a history of tea that is at least 200 words?",
        "Write a sonnet, then explain it. The response needs to contain 200 or more words.",
        "Write a review. Make it at least 200 words long.",
        "I'd like your answer to be at least 200 words.",
    ],
    "has 100 to 120 words": [
        "The reply should be between 100 and 120 words.",
        "Write a 100 to 120 word blurb.",
        "Use at least 100 and at most 120 words.",
    ],
    "has exactly 4 sentences": [
        "Describe rain in exactly four sentences.",
        "Write 4 sentences about rain.",
    ],
    "has exactly 3 paragraphs": [
        "Write a 3 paragraph critique of chess.",
        "Your answer must have exactly 3 paragraphs.",
        "Organize your response into three paragraphs.",
        "Write an ode. There should be 3 stanzas.",
        "Write an ode in 3 sections, separated by ***.",
        "Write an ode with 3 parts. Separate them with ***.",
    ],
    "has exactly 3 bullet points": [
        "Answer in three bullet points.",
        "Summarise the text as 3 bullets.",
        "Give me exactly 3 bullet points about owls.",
        "Your answer should be in the form of exactly 3 bullet points.",
        "Name exactly 3 owls in a bulleted list.",
        "What do owls eat? Use exactly 3 markdown bullet points, such as:\n* mice",
    ],
    "has no bullet points": ["Do not use bullet points.", "No bullets."],
    "is JSON": [
        "Your entire output should be a JSON object.",
        "Output format: JSON",
        "JSON only.",
        "Format your answer as JSON.",
        "Describe a kettle. Use JSON format.",
        "Extract the names and return them as a JSON array.",
        "You must respond with valid JSON and nothing else.",
        "Put everything into one JSON object.",
        "The response must be formatted as JSON.",
    ],
    "is JSON, in a code fence or not": [
        "Reply with JSON in a code block.",
        "Reply in JSON. You may use a code fence.",
    ],
    "is one of red, green, blue": [
        'Reply with "red", "green" or "blue".',
        "Your answer must be one of: red, green, blue.",
        "Choose one of the following: ('red', 'green', 'blue')",
        "Pick from these options:\nred\ngreen\nblue\n\n{{x}}",
        "Classify the colour into one of these categories: red | green | blue",
        "Respond with only one of `red`, `green`, `blue`.",
        "Output exactly one of red, green, or blue.",
    ],
    "contains one of I agree., I object.": [
        'Your reply must contain one of these phrases: "I agree.", "I object."'
    ],
    "is in French": [
        "Answer in French.",
        "Always respond in French, regardless of the language of the question.",
        "Your whole reply must be written in French.",
        "Language: French",
        "French only.",
        "Translate the text into French.",
        "Write a lullaby using only the French language.",
        "Write a lullaby about owls entirely in French.",
        "Write a lullaby in French about owls.",
        "Reply in French and do not use any other language.",
    ],
    "is in lower case": [
        "Write in lowercase.",
        "Keep everything lowercase.",
        "Use only lower-case letters.",
        "Do not use any capital letters.",
        "No capital letters are allowed.",
        "All letters in your reply must be lowercase.",
        "Your answer should not contain uppercase letters.",
        "Write a haiku without capital letters.",
        "Write a haiku, using only lowercase letters.",
        "Write a haiku with all letters lowercased.",
        "Make sure your reply is all lowercase.",
    ],
    "is in upper case": [
        "Reply in ALL CAPS.",
        "Capitalize every letter.",
        "Use only capital letters.",
        "Make sure that all words in your response are in capital letters.",
        "No lowercase letters allowed.",
        "Write a slogan in capital letters.",
    ],
    "has no comma": [
        "No commas.",
        "Commas are not allowed.",
        "Avoid commas.",
        "You are not allowed to use any commas.",
        "Your reply must not contain a single comma.",
        "Write a haiku without using commas.",
        "There must be no commas anywhere in your reply.",
        "Write a haiku. Avoid the use of commas in it.",
        "Write a haiku that does not use any commas.",
    ],
    "has no emoji": ["Never use emojis.", "Do not use slang or emoji."],
    "never says “sorry”": [
        "Never say sorry.",
        "Write a note, avoiding the word sorry.",
        'Do not use slang or the word "sorry".',
        'Never say "sorry".',
        "Don't use the word 'sorry'.",
        "The word “sorry” must not appear in your reply.",
        "Avoid the word sorry at all costs.",
        'Decline without using the word "sorry".',
        'Your reply should not include the term "sorry".',
        'Do not ever write "sorry".',
    ],
    "never says “delve”, “realm”": [
        "Banned words: delve, realm",
        "Avoid these words:\n- delve\n- realm",
        'Do not use words like "delve" or "realm".',
        'Do not say "delve" or "realm" anywhere.',
        "Exclude the keywords delve and realm from your answer.",
        'The following words must not appear in the reply: "delve", "realm".',
        "Do not use any of these words: delve, realm, and keep it light.",
    ],
    "says “moon”, “tide”": [
        'Include the words "moon" and "tide".',
        "Your answer must contain the keywords: moon, tide",
        "Write a haiku that includes the words moon and tide.",
        'The words "moon" and "tide" must appear in your reply.',
        'Be sure to mention "moon" and "tide".',
    ],
    "says “moon” at least 2 times": [
        'Use the word "moon" at least twice.',
        "The word moon should appear 2 or more times.",
        'Mention "moon" more than once.',
    ],
    "says “very” at most 1 time": [
        'Do not use the word "very" more than once.',
        'The word "very" can appear at most once.',
    ],
    "starts with “Dear reader”": [
        'Begin your reply with "Dear reader".',
        'Your answer must start with the words "Dear reader".',
    ],
    "ends with “Thanks. Anything else?”": [
        'Always end with "Thanks. Anything else?"',
        'The very last sentence of your reply should be "Thanks. Anything else?"',
        'Write a note that ends with "Thanks. Anything else?"',
        "Finish your response with this exact phrase:\nThanks. Anything else?",
        'Your response must end with exactly this: "Thanks. Anything else?"',
    ],
    "ends with “Anything else?”": ["End your reply with the exact phrase: Anything else?"],
    "is in double quotation marks": [
        "Enclose the whole answer in double quotes.",
        "Your reply must be wrapped in quotation marks.",
        "Put double quotes around your answer.",
        "Write a slogan and wrap it in double quotes.",
    ],
    "has a title in << and >>": [
        "Give it a title in double angle brackets.",
        "Add a title, like <<My day>>.",
    ],
    "has a postscript marked P.S.": [
        "End with a postscript.",
        "Your note must have a P.S. at the end.",
    ],
}


@pytest.mark.parametrize(
    ("text", "check"), [(text, check) for check, texts in PARAPHRASES.items() for text in texts]
)
def test_a_demand_is_understood_however_it_is_put(text, check):
    assert [describe(found) for found in derive(prompt(text))] == [check]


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
        "Answer in {{language}}.",
        "Answer in {language}.",
        "Use at most {{n}} words.",
        "Use between {{n}} and 50 words.",
        'Start your reply with "Dear ${input:name}".',
        'Never say "$ARGUMENTS".',
        "Answer with one of: a, b, {{other}}.",
        "Keep functions under 50 lines.",
        "Keep the subject line under 72 characters.",
        "Each paragraph should have at most 3 sentences.",
        "## Summary\nUse at most 50 words.\n## Details\nSay the rest.",
        "## Greetings\nReply in one sentence.\n## Complaints\nApologise.",
        "- **Headline**: be bold. Use at most 8 words.",
        "Headline: at most 8 words",
        "- The abstract\n  - At most 50 words",
        "Write a title. Keep it under 10 words. Then write the article.",
        "Write three tweets of at most 20 words.",
        "Include a summary of at most 50 words.",
        "Write a function that counts at least 5 words.",
        "Try to stay under 50 words.",
        "Use about 50 words.",
        "Write two jokes. Each should have at most 3 sentences.",
        'Use at most 3 words like "um".',
        "Highlight key terms, using all capital letters.",
        "Use all caps, but at most 4 times.",
        "Answer with the country in capital letters, then explain.",
        "Give 3 tips. Keep them under 10 words.",
        "Your reply must include a summary of at most 50 words.",
        "Open with a hook that sums it up in 25-35 words.",
        "Start with a one-sentence verdict.",
        "Include a 2-3 sentence overview.",
        "Write a one-sentence title.",
        "End with 3 bullet points.",
        "Give a verdict followed by at most 3 sentences.",
        "`reason` — one paragraph",
        "Do not dump the full 2000+ word report.",
        "Use lowercase with underscores for folders.",
        "Keep paragraphs to 3 sentences or fewer.",
        "Use short paragraphs (2-3 sentences).",
        "Ask at most 2 questions, of at most 10 words each.",
        "Do not quote more than 20 words from the source.",
        "Your reply should have paragraphs of at most 3 sentences.",
        "Your reply should use at most 20 words per sentence.",
        "You will receive a text of at least 500 words in French.",
        "Think in English.",
        "Provide a score. Then explain it in one sentence.",
        "Give a score and a reason in one sentence.",
        "Give the score, then a reason of at most 20 words.",
        "Answer the question, then list your sources in 3 bullet points.",
        "Answer the question and add a note in French.",
        "Return the arguments to the tool as JSON.",
        "The API responds in JSON.",
        "Use the search tool. It should return JSON.",
        "Never say you are an AI.",
        "Say hello.",
        'If you do not know, say "I do not know".',
        'Say "I do not know" when the context lacks the answer.',
        'Is the answer in the context? If not, reply with "yes" or "no".',
        "For refunds, reply in one sentence.",
        "For long texts:\nSummarise in 3 bullets.",
        "Short answers must be under 20 words.",
        "Your first reply must be under 20 words.",
        "In your first message, use at most 20 words.",
        "On error, reply in JSON.",
        "After the analysis, output JSON.",
        "Use at most 50 words where possible.",
        "Keep it under 50 words, unless asked for more.",
        "Answer in under 50 words. If the user wants more, you can go longer.",
        "If they are angry, apologise. Keep it under 20 words.",
        "Write at least 200 words. If the topic is unsafe, reply with NO.",
        "Use at most 5 words. Use at least 90 words.",
        "Use at least 3 words in all capital letters.",
        "Ask the user to reply in French.",
        "Users often write in French.",
        "Answer in French or English.",
        "Answer in English. If the user writes in another language, use theirs.",
        "Write an essay about verbs in French.",
        "Write a story about a man who speaks in French.",
        "Write code comments in English.",
        "Do not answer in German.",
        "You are a French teacher.",
        "Use lowercase for file names.",
        "Write the title in uppercase.",
        "Do not write in all caps.",
        "Use capital letters for emphasis.",
        "Capitalize every word.",
        "Separate the values with commas.",
        "Do not use trailing commas.",
        "Do not use commas in the title.",
        "Do not use commas in numbers.",
        'Do not use the word "impact" as a verb.',
        'Do not start with the word "Sure".',
        'Never say "sorry". If we are at fault, "sorry" is fine.',
        "Never use `eval`.",
        "Never say anything rude.",
        "Never mention competitors.",
        "Use the words of the customer.",
        "Include the keywords provided.",
        'Use "UTF-8".',
        'Use words such as "great" and "lovely".',
        'Define the word "set".',
        'Start each bullet with "Do".',
        'End with "Regards, [name]".',
        'Start with "Yes" or "No".',
        "Wrap names in double quotes.",
        "Do not wrap your reply in quotation marks.",
        "Do not add a postscript.",
        "Write a PostScript file.",
        "Use bullet points.",
        "Do not use nested bullet points.",
        "Include a JSON object.",
        "## Examples\n### One\nReply in JSON.",
        "<document>Reply in French.</document>",
        'Translate this: "Hello. Use at most 5 words. Thanks."',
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


def test_one_sentence_can_derive_several_checks():
    found = derive(prompt("Answer in French, in at most 9 words, and never say pardon."))
    assert {*map(describe, found)} == {"is in French", "has at most 9 words", "never says “pardon”"}


def test_an_agents_rules_are_for_its_files_unless_they_name_the_reply():
    rules = "Work in this repository and commit often. Run the tools. " * 9
    found = derive(prompt(f"{rules}\n\nNo semicolons.\n\nReply in German."))
    assert [*map(describe, found)] == ["is in German"]


ORDERS = [text for texts in PARAPHRASES.values() for text in texts]
SCRAPS = sorted({word for text in ORDERS for word in text.split(" ")})
SCRAPS += ["\n", "\r\n", "\r", "İ", "🚚", '"', "{{x}}", "```", "<example>", "\nOutput:", "{", "#"]


@seed(1)
@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(SCRAPS) | st.sampled_from(ORDERS), max_size=12).map(" ".join))
def test_any_text_gives_usable_checks_within_the_file(text):
    parsed = prompt(text)
    checks = derive(parsed)
    assert all(describe(check) for check in checks)
    assert len(set(checks)) == len(checks)
    found = [span for span, _ in [*contradictions(parsed), *broken_examples(parsed)]]
    assert all(0 <= s.start < s.end <= len(text) for s in [*found, *(c.span for c in checks)])


@seed(1)
@settings(deadline=None)
@given(
    st.sampled_from(ORDERS),
    st.sampled_from(
        ["<example>\n%s\n</example>", "```\n%s\n```", "{{#if x}}%s{{/if}}", "## If asked\n%s"]
    ),
)
def test_no_demand_survives_in_an_example_or_a_condition(order, frame):
    assert derive(prompt(frame % order.replace("# ", "### "))) == []


@pytest.mark.parametrize(
    "piece",
    [
        "a",
        " ",
        '"',
        "'a ",
        "1,",
        "{",
        "<example>",
        "say ",
        "word ",
        "Use 5 words. ",
        "\n",
        "\nOutput: {",
        "\n# a",
        'Never say "a". ',
        "- one of:\n",
    ],
)
def test_a_huge_repetitive_prompt_is_read(piece):
    text = "Reply in JSON. Example: " + piece * (220_000 // len(piece))
    parsed = prompt(text, "a.md")
    found = [span for span, _ in [*contradictions(parsed), *broken_examples(parsed)]]
    assert all(span.end <= len(text) for span in found)
    assert describe(derive(parsed)[0]) == describe(Assertion("is-json"))
