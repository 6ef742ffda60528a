"""Our parsers on mutated input. None may raise what it does not promise, or point outside its text."""

import json
import math
import random
import time
import traceback
from contextlib import suppress
from pathlib import Path

import pytest

from promptassay.checks.derived import derive
from promptassay.config import Config
from promptassay.errors import AssayError
from promptassay.judge.grades import GRADES
from promptassay.models.calls import Refused, Request, Unusable
from promptassay.models.completions import complaint, read_completion
from promptassay.models.dialect import Dialect
from promptassay.models.openai_compatible import retry_after
from promptassay.models.refusals import room_left
from promptassay.models.replies import as_delivered
from promptassay.prompt.rendered import Message
from promptassay.workflows.check import check
from promptassay.workflows.workspace import Workspace
from promptassay.writer.parts import parts
from promptassay.writer.removals import without

ROOT, EXAMPLES = Path("/nowhere/work"), Path(__file__).parents[2] / "examples"
MARKS = [
    *"{}[]()<>\"'`|:,;#*&!%$@\\-.?=~ \t\n\r\0é中🚚\u2028\ufeff\u0130²",
    *"{{ }} {{# {{/ {{> {% %} {# ${ --- ``` <<: &a *a null true -1 1e999 NaN \\u \\ud83d [] {} </think>".split(),
    "\n  - ", "\n---\n", "\r\n", "file://", "9" * 400, "9" * 5000, "[" * 2000, "at most ", " words", "type: ", "assert: ",
]  # fmt: skip
PROMPTS = [
    (
        "a.prompt",
        '---\nmodel: m\nconfig: {temperature: 0.5, stopSequences: [a]}\ninput:\n  schema: {x: string, y?(array): integer}\n  default: {x: a}\noutput:\n  schema: {k(enum): [a, b]}\n---\n{{role "system"}}Use at most 20 words.\n{{#each y}}{{this}}{{else}}{{> p}}{{/each}}{{role "user"}}{{x}}',
    ),
    (
        "a.prompty",
        "---\nname: n\nmodel: {api: chat, parameters: {max_tokens: 9}}\ninputs: {x: {type: string}}\nsample: {x: a}\n---\nsystem:\nReply in JSON.\n{% for a in x %}{{ a | upper }}{% endfor %}\nuser:\n{{x}}",
    ),
    (
        "a.prompt.yml",
        "model: m\nmodelParameters: {temperature: 1}\nmessages:\n  - role: system\n    content: >\n      One of: a, b. No commas.\n\n      Be kind.\n  - {role: user, content: \"It's \\n{{x}}\"}\ntestData: [{x: a, expected: b}]\nevaluators: [{name: e, string: {contains: '{{expected}}'}}]",
    ),
    (
        "promptfooconfig.yaml",
        "prompts:\n  - 'Say {{x}}. Now.'\n  - {raw: '{{x}}', label: b}\nproviders: [{id: 'openai:m', config: {temperature: 0}}]\ndefaultTest: {assert: [{type: is-json}]}\ntests: [{vars: {x: [a, b]}, threshold: 0.5, assert: [{type: regex, value: a+, weight: 2}]}]",
    ),
    (
        "s/SKILL.md",
        '---\nname: s\ndescription: Use it\n---\n# Steps\n1. Run `make x`.\n   - See [it](b.md).\n\n| a | b |\n| - | - |\n\nExample:\n```json\n{"a": 1}\n```\nNever use more than three sentences.',
    ),
    (
        "a.j2",
        "You are {{ a.b }}. {% if c %}Answer in French.{% else %}{% include 'b.j2' %}{% endif %}{% raw %}{{x}}{% endraw %}",
    ),
    (
        "prompts/a.txt",
        'You are kind. Put {x} and {y!r:>3} in {{"a": 1}}. End with "Bye". Use 2 to 4 bullets, in capitals.',
    ),
    (
        ".claude/commands/a.md",
        "---\nallowed-tools: Bash\n---\nFix $ARGUMENTS and $1 in @a.py: !`ls`",
    ),
    (
        ".github/prompts/a.prompt.md",
        "---\nmode: agent\n---\nFix ${input:x:hint} in ${file}. <example>A</example>",
    ),
    (
        ".cursor/rules/a.mdc",
        "---\nglobs: *.py\nalwaysApply: false\n---\nAlways write at least 100 words.",
    ),
]
TESTS = [
    (
        "a.tests.csv",
        'x,expected,__expected2\n"a, b",c,contains: d\n007,"{""a"": 1}",llm-rubric: Is kind\n',
    ),
    ("a.tests.tsv", "x\t__expected\t__threshold\na\tlevenshtein(3): b\t0.5\n"),
    (
        "a.tests.jsonl",
        '{"x": "a", "expected": {"n": 1}}\n{"vars": {"x": 1.10}, "assert": [{"type": "contains-any", "value": ["a"]}]}\n',
    ),
    (
        "a.tests.yaml",
        "genre: extract\nlengthBudget: 9\ncompare: [v1, {model: m, role: reference}]\ncriteria: [{must: Is kind}, Is short]\ndefaultTest: &d {vars: {x: a}}\ntests:\n  - {<<: *d, turns: [b], assert: [{type: assert-set, threshold: 0.5, assert: [{type: not-equals, value: NO}, {type: latency, threshold: 9}]}]}\n  - {x: a, expected: 12:30}\n  - {vars: {x: a}, assert: [{type: is-json, value: {type: object}}]}",
    ),
    ("a.tests.yaml", (EXAMPLES / "reply/reply.tests.yaml").read_text().replace("email", "x")),
]
CHOICE = {
    "message": {"content": "a"},
    "finish_reason": "stop",
    "logprobs": {"content": [{"top_logprobs": [{"token": "a", "logprob": -1}]}]},
}
REPLIES = [
    (
        "",
        '<think>{"pass": true}</think>```json\n{"reason": "r", "pass": false, "score": 0.5, "quote": "q"}\n```',
    ),
    (
        "",
        '{"verdicts": [{"id": 1, "reason": "r", "pass": true, "score": 1}, {"id": 2, "reason": "r", "pass": false}]}',
    ),
    (
        "",
        json.dumps(
            {
                "choices": [CHOICE],
                "usage": {"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 6},
            }
        ),
    ),
    (
        "",
        json.dumps(
            {
                "error": {
                    "message": "maximum context length is 90 tokens and 80 input tokens; 'stop' unsupported",
                    "code": 429,
                }
            }
        ),
    ),
    ("", "Wed, 21 Oct 2026 07:28:00 GMT"),
]


def mutated(text, others, chance):
    for _ in range(chance.choice([1, 1, 2, 3, 8])):
        start = chance.randint(0, len(text))
        end = min(start + chance.choice([0, 0, 1, 3, 20]), len(text))
        donor = chance.choice(others)[1]
        at = chance.randrange(len(donor))
        new = chance.choice(
            [
                chance.choice(MARKS),
                chance.choice(MARKS),
                "",
                text[start:end] * 3,
                donor[at : at + 30],
            ]
        )
        text = text[:start] + new + text[end:]
    return text


def read_files(files, name):
    workspace = Workspace(Config(ROOT), {ROOT / file: text for file, text in files.items()})
    subject = workspace.subject(ROOT / name)
    for source, problem in check(workspace, subject):
        assert 0 <= problem.span.start <= problem.span.end <= len(source.text), problem
    return subject.prompt


def prompt_file(name, text):
    prompt = read_files({name: text}, name)
    for variant in prompt.variants:
        assert all(found.span.end <= len(text) for found in derive(variant))
    for part in parts(prompt)[:2]:
        with suppress(AssayError):
            assert without(prompt, [part]) != text


def cases_file(name, text):
    read_files({"a.prompt": "Say {{x}}", name: text}, "a.prompt")


def reply(_, text):
    for count in (1, 2):
        with suppress(Unusable):
            assert all(
                isinstance(g.passed, bool) and 0 <= g.score <= 1
                for g in GRADES.read(text, count, "")
            )
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        data = text
    with suppress(AssayError):
        found = read_completion(data, "")
        assert isinstance(found.text, str)
        assert min(found.input_tokens, found.output_tokens) >= 0
    request, dialect, refusal = (
        Request([Message("user", "a")], {"stop": ["a"]}, {"type": "object"}),
        Dialect(),
        Refused(complaint(data), 400),
    )
    dialect.learn(dialect.body("m", request, 9), refusal)
    assert as_delivered(request, text) in text
    assert isinstance(room_left(refusal), int)
    wait = retry_after({"retry-after": text[:40]})
    assert wait is None or not math.isnan(wait)


@pytest.mark.parametrize(
    ("read", "seeds"),
    [(prompt_file, PROMPTS), (cases_file, TESTS), (reply, REPLIES)],
    ids=["prompts", "tests", "replies"],
)
def test_a_parser_survives_fuzzing(read, seeds, size, request, caplog):
    chance, tried, faults = random.Random(0), 0, {}
    deadline = time.process_time() + size(0, request.config.getoption("fuzz_seconds"))
    while tried < 1000 or time.process_time() < deadline:
        name, seed = chance.choice(seeds)
        text, started = mutated(seed, seeds, chance), time.process_time()
        try:
            read(name, text)
        except Exception as error:
            faults.setdefault(repr(error)[:60], (name, text[:900], traceback.format_exc(-3)))
        for record in caplog.records:  # a rule that crashes is only logged
            faults.setdefault(
                repr(record.exc_info[1])[:60],
                (
                    name,
                    text[:900],
                    "".join(traceback.format_exception(record.exc_info[1], limit=-3)),
                ),
            )
        caplog.clear()
        if size(False, True) and tried > 100 and time.process_time() - started > 5:
            faults.setdefault("it stalls", (name, text[:900]))
        tried += 1
    print(f"{tried:,} inputs")
    assert not faults, "\n\n".join(
        "\n".join(map(str, [why, *fault])) for why, fault in faults.items()
    )


@pytest.mark.parametrize("quote", "'\"")
def test_a_line_separator_inside_a_quoted_prompt_is_a_line_break(quote):
    prompt_file("promptfooconfig.yaml", f"prompts: [{quote}Say \u2028{{{{x}}}}. Now.{quote}]")
