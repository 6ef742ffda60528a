"""Patches: where they go, what the failures spell out, and their trials."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptassay.text.spans import apply
from promptassay.writer.json_shape import fields
from promptassay.writer.layout import Layout
from tests.support import triage
from tests.support.cli import measure, run, run_json, write
from tests.support.endpoint import Answer
from tests.support.texts import prompt, row, unmark

SHOWN = [row({"x": x, "y": "same", "expected": "out"}, n) for n, x in enumerate(["in", "other"])]


TURN = '\n{{~role "model"~}}\nout\n{{~role "user"~}}\n'


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.prompt", "Sort: {{x}}", f"RULE\n\nSort: in{TURN}Sort: {{{{x}}}}"),
        (
            "a.prompt",
            '{{role "system"}}\nAs {{y}}.\n{{role "user"}}\n{{x}}',
            f'{{{{role "system"}}}}\nAs {{{{y}}}}.\n\nRULE\n{{{{role "user"}}}}\nin{TURN}{{{{x}}}}',
        ),
        (
            "a.prompt",
            "Sort it.",
            'Sort it.\n\nRULE\n{{~role "user"~}}\nx: in\ny: same\n{{~role "model"~}}\nout',
        ),
        (
            "a.md",
            "Sort.\n\n<t>\n{{x}}\n</t>\n",
            "Sort.\n\nRULE\n\n<example>\n<t>\nin\n</t>\nout\n</example>\n\n<t>\n{{x}}\n</t>\n",
        ),
        (
            "a.md",
            "Sort.\nText: {{x}}\nLabel:",
            "Sort.\n\nRULE\n<example>\nText: in\nLabel: out\n</example>\n\nText: {{x}}\nLabel:",
        ),
    ],
)
def test_where_a_rule_and_an_example_go(name, before, after):
    layout = Layout(prompt(before, name), SHOWN)
    assert apply(before, [layout.instruct("RULE"), layout.demonstrate(SHOWN[:1])]) == after


@given(
    st.lists(
        st.sampled_from(
            [
                "Sort.",
                "\n",
                "\r\n\r\n",
                "{{x}}",
                "{{y}}",
                "Text:",
                '{{role "system"}}',
                '{{role "user"}}',
                '{{role "model"}}',
                "{{#if x}}a{{x}}{{/if}}",
                "<t>",
                "🚚",
            ]
        ),
        min_size=1,
        max_size=8,
    ).map("".join)
)
def test_additions_stay_in_the_body_and_keep_the_template_whole(body):
    old = prompt(f"---\nmodel: m\n---\nGo.{body}")
    layout = Layout(old, SHOWN)
    for edit in (layout.instruct("RULE"), layout.append("RULE"), layout.demonstrate(SHOWN[:1])):
        new = prompt(apply(old.text, [edit]))
        assert (new.problems, new.front_matter, new.variables) == (
            [],
            old.front_matter,
            old.variables,
        )


def plan(path, *arguments):
    return run_json("eval", path, *arguments).report["evaluation"]["patchPlan"]


def test_the_label_patch_and_the_example_patch(endpoint, triage_file):
    [labels] = plan(triage_file)  # it is enough, so no test data is copied
    assert (labels["op"], labels["newText"], labels["trial"]) == (
        "insert",
        f"\n\n{triage.LABELS_LINE}",
        {"fixes": 6, "breaks": 0},
    )

    endpoint.script["target"] = lambda call: (
        triage.target(call) if len(call.messages) > 1 else "Hm."
    )
    [examples] = plan(triage_file, "--no-cache")
    assert "2 examples copied from your tests" in examples["instruction"]
    assert examples["trial"] == {"fixes": 4, "breaks": 0}  # the quoted cases do not count

    triage_file.write_text(triage.PROMPT.replace(examples["oldText"], examples["newText"]))
    endpoint.calls.clear()
    report = measure(triage_file).report
    assert "2 quoted, not counted" in report["evaluation"]["summary"]
    assert (report["evaluation"]["metadata"]["validationReport"]["pass"], endpoint.calls) == (
        True,
        [],
    )


@pytest.mark.parametrize(
    ("text", "tests", "good", "added"),
    [
        (
            "Read {{x}}.",
            "[{x: a, expected: {n: 1, k: null}}, {x: b, expected: {n: 1, k: null}}]",
            '{"n": 1, "k": null}',
            '- "n": integer',
        ),
        ("Capital of {{x}}?", "[{x: France, expected: Paris}]", "Paris", "the answer alone"),
        ("{{x}} 的首都是哪里？", "[{x: France, expected: Paris}]", "Paris", "只输出答案"),
        (
            "Use at most 2 words.\nOn {{x}}",
            "[{x: a, assert: [{type: contains, value: Paris}]}]",
            "Paris",
            "\n\nUse at most 2 words.",
        ),
    ],
)
def test_what_the_failures_spell_out(work, endpoint, text, tests, good, added):
    endpoint.script["target"] = lambda call: good if added in call.text else f"Well, it is {good}."
    [patch] = plan(write(work, text, tests))
    assert added in patch["newText"]
    assert patch["trial"]["breaks"] == 0


def test_a_field_is_limited_to_the_values_seen_only_if_they_recur_often():
    def kinds(*values):
        return fields([row({"expected": {"k": v}}, 1) for v in values])["k"]

    assert kinds(*"abab", None) == ["string", "null"]
    assert kinds(*"abababab") == ['"a"', '"b"']
    assert kinds(1, 2.5) == ["number"]


def test_open_ended_answers_are_never_listed(work, endpoint):
    write(work, "Opposite of {{x}}?", "x,expected\nup,down\nhot,cold\nwet,dry\n", kind="csv")
    run("eval", work / "a.md")
    assert not any("cold" in call.text and "dry" in call.text for call in endpoint.of("target"))


def patch(old, new, op="replace", **more):
    return {
        "finding": 1,
        "instruction": f"{op} {new}",
        "op": op,
        "oldText": old,
        "newText": new,
        **more,
    }


def test_a_models_patch_must_match_one_place_and_help(work, endpoint):
    endpoint.script["target"] = lambda call: "Dear you" if "Dear" in call.text else "Hi"
    path = write(
        work,
        "Be brief. Greet {{x}}. Be brief.",
        "[{x: a, assert: [{type: contains, value: Dear}]}]",
    )
    for patches, offered in [
        ([patch("Be brief.", "Say Dear."), patch("Be bold.", "Say Dear.")], []),
        ([patch("Greet", "Welcome"), patch("Greet {{x}}.", "Say Dear.")], []),
        ([patch("Be brief.", "Say Dear.", "insert", occurrence=2)], [("insert", " Say Dear.", 2)]),
    ]:
        endpoint.script["patches"] = {"patches": patches}
        report = run_json("eval", path, "--no-cache").report
        assert [
            (p["op"], p["newText"], p["occurrence"]) for p in report["evaluation"]["patchPlan"]
        ] == offered
        assert len(report["findings"]) == 1


def test_where_no_case_flips_the_score_decides(work, endpoint):
    endpoint.script |= {
        "target": lambda call: (
            "Thanks." if "Thank" in call.text else "Ugh." if "Sigh" in call.text else "Ok."
        ),
        "criteria": lambda call: [
            {"reason": "r", "pass": "Thanks.\n</reply>" in call.text},
            {"reason": "r", "pass": "Ugh." not in call.text},
        ],
        "patches": {"patches": [patch("Help", "Thank")]},
        "rewrite": "Help {{x}}. Sigh.",
    }
    path = write(work, "Help {{x}}.", "criteria: [Is grateful, Is polite]\ntests: [{x: a}]")
    assert "(fixes 0, breaks 0, score +50)" in run("eval", path).out
    assert "0 fixed, 0 broke, score -50" in run("rewrite", path, "--write").out
    assert path.read_text() == "Help {{x}}."


def test_a_case_that_ends_up_unscored_is_not_fixed(work, endpoint):
    endpoint.script |= {"target": lambda call: call.last, "rewrite": "Say {{x}}. Dear."}
    tests = "[{x: a, assert: [{type: contains, value: Dear}, {type: python, value: x}]}]"
    verdict = run_json("rewrite", write(work, "Say {{x}}.", tests)).report["verdict"]
    assert (verdict["outcome"], verdict["wins"]) == ("incomplete", 0)


def test_deleting_an_instruction_does_not_delete_its_check(work, endpoint):
    endpoint.script |= {
        "target": "far too many words",
        "patches": {"patches": [patch("Use at most 2 words.", "", "delete")]},
    }
    assert (
        plan(
            write(
                work,
                "On {{x}}. Use at most 2 words.",
                "[{x: a, assert: [{type: contains, value: far}]}]",
            )
        )
        == []
    )
    assert any("at most" not in call.text for call in endpoint.of("target"))


def test_a_patch_that_could_not_be_tried_says_so(endpoint, triage_file):
    endpoint.script["target"] = lambda call: Answer(status=400) if "labels" in call.text else "Hm."
    result = run("eval", triage_file)
    assert "seen in your tests (untested)" in result.out
    assert (result.status, "could not be tried" in result.err) == (1, True)


@pytest.mark.parametrize(
    "marked",
    ['Sort {{q}}.«»\n{{#if h}}\n{{role "model"}}\nok\n{{/if}}', "Sort this.\n{{q}}«»\nLabel:"],
)
def test_a_restated_rule_holds_for_every_input_and_comes_before_the_cue(marked):
    text, place = unmark(marked)
    assert Layout(prompt(text), []).append("Be brief.").span == place
