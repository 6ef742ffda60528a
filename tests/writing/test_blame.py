"""Which cases depend on each instruction."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptassay.text.prose import words
from promptassay.writer.parts import parts
from promptassay.writer.removals import without
from tests.support import desk as scripted
from tests.support.cli import measure, run, run_json, write
from tests.support.desk import desk
from tests.support.editor import connect
from tests.support.endpoint import Answer
from tests.support.texts import prompt

PLANTED = "# Rules\n\n🚚 Use tact. Think of spring.\n- Be loud.\n\nTicket: {{x}}\n"
NEEDS = ["tact"] * 3 + ["without loud"] * 2


def blamed(path, *arguments):
    found = run_json("blame", path, *arguments).report["blame"]
    return {entry["text"]: (entry["effect"], entry["label"]) for entry in found}


def test_a_necessary_a_useless_and_a_harmful_instruction(work, endpoint):
    path = desk(work, endpoint, *NEEDS, prompt=PLANTED)
    assert run_json("blame", path, "--dry-run").report["estimate"]["calls"] == 20
    assert blamed(path) == {
        "🚚 Use tact.": ("needed", "3 cases depend on this"),
        "Think of spring.": ("unused", "no case depends on this"),
        "Be loud.": ("harmful", "hurts: 2 cases pass without this"),
    }
    assert (len(endpoint.calls), [*blamed(path, "--lines", "4-5")]) == (20, ["Be loud."])
    assert "a fact about these tests" in run("blame", path).out

    assert "Remove “Be loud.” (fixes 2, breaks 0)" in run("blame", path, "--fix").out
    assert path.read_text() == PLANTED.replace("- Be loud.\n", "")
    assert (measure(path).statuses, len(endpoint.calls)) == (["pass"] * 5, 20)
    assert run("history", path, "--show", "v1").out == PLANTED


def test_the_check_of_an_instruction_stays_when_it_is_taken_out(work, endpoint):
    endpoint.script["target"] = lambda call: (
        "done" if "at most" in call.text else "done at long last"
    )
    path = write(work, "Use at most 2 words.\n\n{{x}}", scripted.tests("a"))
    assert blamed(path)["Use at most 2 words."][0] == "needed"


def test_a_failed_call_is_not_taken_for_independence(work, endpoint):
    path = desk(work, endpoint, *NEEDS, prompt=PLANTED)
    endpoint.script["target"] = lambda call: (
        scripted.target(call) if "spring" in call.text else Answer(status=400)
    )
    assert blamed(path)["Think of spring."] == ("unknown", "not measured")
    assert run("blame", path).status == 2


def test_over_a_cap_it_does_not_start(work, endpoint):
    result = run("blame", desk(work, endpoint, *NEEDS, prompt=PLANTED), "--max-calls", 19)
    assert (result.status, "20 calls" in result.err, endpoint.calls) == (2, True, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_hints_follow_their_instruction_and_what_hurts_can_be_removed(
    work, endpoint, encoding
):
    path = desk(work, endpoint, *NEEDS, prompt=PLANTED)
    async with connect(work, encoding=encoding) as editor:
        uri = editor.open(path)

        async def hints():
            found = await editor.hints(uri)
            return {
                editor.texts[uri][: editor.offset(uri, h.position)][-5:]: h.label for h in found
            }

        assert await hints() == {}
        await editor.command("blame", uri)
        assert await hints() == {
            "tact.": "3 cases depend on this",
            "ring.": "no case depends on this",
            "loud.": "hurts: 2 cases pass without this",
        }
        assert "Pass without it: case 4, case 5" in await editor.hover(
            uri, editor.position(uri, PLANTED.index("loud"))
        )
        [removal] = await editor.fixes(uri)
        assert removal.title == "Remove “Be loud.” (fixes 2, breaks 0)"
        editor.apply(removal.edit)
        assert await hints() == {
            "tact.": "3 cases depend on this (earlier run)",
            "ring.": "no case depends on this (earlier run)",
        }
        assert ("loud" in editor.texts[uri], await editor.fixes(uri)) == (False, [])


YAML = "messages:\n  - role: system\n    content: |\n      One.\n      Two.\n  - role: user\n    content: '{{x}}'\n"
TURNS = 'Sort.\n\nA b\n{{~role "model"~}}\nc\n{{~role "user"~}}\n{{x}}'


@pytest.mark.parametrize(
    ("name", "text", "rest"),
    [
        ("a.md", "One. Two.\n\n{{x}}", ["Two.\n\n{{x}}", "One.\n\n{{x}}"]),
        ("a.md", "\ufeffOne.\r\n\r\nTwo.\r\n", ["\ufeffTwo.\r\n", "\ufeffOne.\r\n"]),
        ("a.md", "---\nmodel: m\n---\nOne.\n\n{{x}}", ["---\nmodel: m\n---\n\n{{x}}"]),
        (
            "a.md",
            "Rules:\n1. One.\n2. Two.\n\n{{x}}",
            ["Rules:\n2. Two.\n\n{{x}}", "Rules:\n1. One.\n\n{{x}}"],
        ),
        ("a.md", "Put {{x}} into plain French.", ["{{x}}"]),
        (
            "a.md",
            "<rules>\nOne.\n</rules>\n<example>\nA. B.\n</example>\n{{x}}",
            [
                "<rules>\n</rules>\n<example>\nA. B.\n</example>\n{{x}}",
                "<rules>\nOne.\n</rules>\n{{x}}",
            ],
        ),
        ("a.prompt", "{{#if x}}One.{{/if}} {{x}}", ["{{#if x}}{{/if}} {{x}}"]),
        (
            "a.md",
            "**Be loud. Be fast.** (Aside one. Two.)\nEnd.",
            [
                "(Aside one. Two.)\nEnd.",
                "**Be loud. Be fast.**\nEnd.",
                "**Be loud. Be fast.** (Aside one. Two.)",
            ],
        ),
        (
            "a.md",
            'Like so:\n{\n  "a": "One. Two.",\n  "b": 1\n}\n\n| A |\n| - |\n',
            ["Like so:\n\n| A |\n| - |\n", 'Like so:\n{\n  "a": "One. Two.",\n  "b": 1\n}\n'],
        ),
        (
            "a.md",
            "1. Load it\n   - from disk\n\nquery: why\noutput: 5",
            ["1. Load it\n\nquery: why\noutput: 5"],
        ),
        ("a.prompt", "Greet {{#if x}}warmly{{/if}} the user.", []),
        ("a.j2", "Write {% raw %}{{a}}{% endraw %} here. {{ x }}", []),
        ("a.prompt.yml", YAML.replace("      Two.\n", ""), []),
        ("a.prompt", TURNS, [TURNS.removeprefix("Sort.\n\n"), "Sort.\n\n{{x}}"]),
        (
            "a.prompt.yml",
            YAML,
            [YAML.replace("      One.\n", ""), YAML.replace("      Two.\n", "")],
        ),
    ],
)
def test_the_text_without_each_part(name, text, rest):
    whole = prompt(text, name)
    assert [without(whole, [part]) for part in parts(whole)] == rest


PIECES = [
    "Be kind.",
    "Say why!",
    "{{x}}",
    "Look at {{y}} with great care.",
    "- Go on.",
    "# Head",
    "请简短。",
    "```\na\n```",
]


@given(
    st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", "\n", "\r\n", "\n\n"]))),
    st.data(),
)
def test_a_removal_takes_its_own_words_and_no_variable(pieces, data):
    whole = prompt("".join(piece + gap for piece, gap in pieces), "a.prompt")
    gone = [part for part in parts(whole) if data.draw(st.booleans())]
    rest = prompt(without(whole, gone), "a.prompt")
    lost = sum(len(words(part.span.of(whole.text))) - len(words(part.kept)) for part in gone)
    assert len(words(whole.text)) - len(words(rest.text)) == lost
    assert ([use.name for use in rest.uses], rest.problems) == (
        [use.name for use in whole.uses],
        [],
    )


def test_flips_that_repeat_by_luck_among_many_that_do_not_are_no_finding(work, endpoint):
    samples = Counter()

    def target(call):
        samples[call.text] += 1
        lucky = "spring" not in call.text and (samples[call.text] == 1 or "ticket 100" in call.text)
        return "done" if lucky else "sorry"

    text = "---\ntemperature: 0.7\n---\nThink of spring.\n\n{{x}}"
    path = desk(work, endpoint, *"aaaaa", prompt=text, target=target)
    assert blamed(path, "--fix") == {
        "Think of spring.": ("unclear", "no effect shows above chance")
    }
    assert path.read_text() == text


def test_a_case_that_cannot_be_scored_in_full_can_still_break(work, endpoint):
    endpoint.script["target"] = scripted.target
    tests = scripted.tests("tact", "").replace("done}]", "done}, {type: python, value: x}]", 1)
    assert blamed(write(work, "Use tact.\n\n{{x}}", tests))["Use tact."][0] == "needed"
