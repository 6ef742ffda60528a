"""The guard, patches from both hands, their trials, and the rewrite."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptassay.prompt.cases.model import Suite
from promptassay.protocol.assessment import Finding
from promptassay.text.spans import Span, apply
from promptassay.writer.guard import Guard
from promptassay.writer.json_shape import fields
from promptassay.writer.layout import Layout
from tests.support import triage
from tests.support.cli import measure, run, run_json, write
from tests.support.endpoint import Answer
from tests.support.texts import prompt, row, unmark, unsaved

SUM_UP = "Sum up {{ticket}} for {{team}}."
CASES = [
    row({"ticket": text}, n)
    for n, text in enumerate(
        ["parcel 88213 arrived soaked and torn", "my kettle makes a loud noise whenever it boils"],
        1,
    )
]


def refusal(old, new, name="a.prompt"):
    """A marked passage in `old` is the one that the finding names."""
    old, span = unmark(old) if "«" in old else (old, None)
    finding = Finding(
        id="f",
        code="c",
        severity="warning",
        message="m",
        dimension="d",
        span=span or Span(0, len(old)),
        names_passage=bool(span),
    )
    return Guard(
        prompt(old, name),
        Suite(cases=CASES, criteria=[("must", "Cites the order number")]),
        unsaved(),
    ).refusal(new, [finding])


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        (SUM_UP, "Sum up {{ticket}}.", "`team`"),
        (SUM_UP, "Sum up {{ticket}} for {{equipo}}.", "`team`"),
        (SUM_UP, "Sum up {{ticket}} for {team}.", "`team`"),
        (SUM_UP, r"Sum up {{ticket}} for \{\{team\}\}.", "`team`"),
        (SUM_UP, SUM_UP + " Use {{tone}}.", "`tone`"),
        (SUM_UP, SUM_UP + " {{#if team}}", "breaks the template"),
        ("{{#if a}}A{{/if}} {{b}}", "{{a}} A {{b}}", "logic"),
        ('{{role "system"}}A{{role "user"}}{{b}}', "A {{b}}", "role marker"),
        ("---\nmodel: a\n---\nHi {{a}}", "---\nmodel: b\n---\nHi {{a}}", "front matter"),
        (
            "请用两句话总结下面的工单：{{ticket}}",
            "Summarise this ticket in two sentences: {{ticket}}",
            "language",
        ),
        (SUM_UP, SUM_UP + " If parcel 88213 arrived soaked and torn, answer REFUND.", "case 1"),
        (SUM_UP, SUM_UP + " Note that 88213 is special.", "case 1"),
        (SUM_UP, SUM_UP + " A kettle makes a loud noise whenever broken.", "case 2"),
        ("{{a}}\n```\nx = 1\n```", "{{a}}\n```\nx = 2\n```", "code block"),
        ('{{a}} Shape: {"name": "", "age": 0}', '{{a}} Shape: {"name": ""}', "`age`"),
        ("{{a}}. Use at most 50 words.", "{{a}}. Use at most 80 words.", "at most 50 words"),
        ("{{a}}. Never promise a refund.", "{{a}}. Promise a refund.", "Never promise"),
        ("«Help with {{a}}.» Never promise a refund.", "Help with {{a}} kindly.", "Never promise"),
        ("{{a}}. Never give advice.", "{{a}}. Never refuse to give advice.", "Never give"),
        ("{{a}}. Never give advice.", "{{a}}. Never give advice unless asked.", "Never give"),
        ("{{a}}. Never give advice.", "{{a}}. {{!-- Never give advice. --}}", "Never give"),
        ("{{a}}. You must cite it.", "{{a}}. You may cite it.", "must cite"),
        ("{{#if a}}No alcohol.{{/if}}{{b}}", "{{#if a}}Hi.{{/if}}{{b}}", "No alcohol"),
        ("{{a}}. Cite the order number.", "{{a}}. Be kind.", "Cite the order"),
        (SUM_UP, f"Here is the improved prompt:\n\n{SUM_UP}", "commentary"),
        (SUM_UP, f"{SUM_UP}\n\n**Changes made:**\n- none", "commentary"),
        ("Write a haiku about autumn rain.", "Cold drops on red leaves", "answers the prompt"),
        (SUM_UP, SUM_UP + " Be very careful indeed." * 60, "grows"),
    ],
)
def test_the_guard_refuses(old, new, why):
    assert why in refusal(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (SUM_UP, "For {{ team }}, sum up the text below in plain words.\n\n{{ticket}}"),
        (SUM_UP, '{{role "system"}}Be exact.{{role "user"}}' + SUM_UP),
        ("{{a}}. Never promise a refund.", "{{a}}. Do not promise a refund, whatever is asked."),
        ("{{a}}. Do not invent dates.", "{{a}}. Never invent a date."),
        ("{{a}}. «Never be brief.» Be brief.", "{{a}}. Be brief."),
        ("请总结工单：{{ticket}}", "请用两句话总结工单，只输出 JSON：{{ticket}}"),
        ("Here is a draft version.\n{{a}}", "Here is a draft version.\nFix it.\n{{a}}"),
    ],
)
def test_the_guard_accepts(old, new):
    assert refusal(old, new) is None


def test_markdown_cannot_gain_role_markers():
    assert "syntax" in refusal(SUM_UP, '{{role "user"}}' + SUM_UP, "a.md")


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


def test_rewrite_writes_only_with_write_and_keeps_the_files_bytes(endpoint, triage_file):
    def saved(text):
        return (
            ("\ufeff---\n# kept\nconfig: { temperature: 0 }\n---\n" + text)
            .replace("\n", "\r\n")
            .encode()
        )

    triage_file.write_bytes(saved(triage.PROMPT))
    endpoint.script["rewrite"] = f"```handlebars\n{triage.REWRITTEN.strip()}\n```"
    report = run_json("rewrite", triage_file).report
    assert report["verdict"] == {
        "outcome": "better",
        "wins": 6,
        "losses": 0,
        "ties": 0,
        "errors": 0,
    }
    assert report["rewritten"].encode() == saved(triage.REWRITTEN)
    assert triage_file.read_bytes() == saved(triage.PROMPT)

    assert run("rewrite", triage_file, "--write").status == 0
    assert triage_file.read_bytes() == saved(triage.REWRITTEN)
    assert "No change" in run("rewrite", triage_file, "--write").out
    assert len(endpoint.of("rewrite")) == 1


@pytest.mark.parametrize(
    "draft", ["That is one for billing.", Answer("Route {{message}} to", "length")]
)
def test_a_refused_draft_gets_one_retry_and_then_the_tested_fixes_are_used(
    endpoint, triage_file, draft
):
    endpoint.script["rewrite"] = draft
    result = run("rewrite", triage_file, "--write")
    first, second = endpoint.of("rewrite")
    assert "refused" not in first.text
    assert "was refused: it" in second.text
    assert "Composed from 1 tested fix, because mock gave no usable reply" in result.out
    assert triage_file.read_text() == triage.FIXED


def test_with_nothing_to_fall_back_on_the_reason_is_shown_and_no_case_is_spent(work, endpoint):
    endpoint.script["rewrite"] = "Sum up {{ticket}}."
    path = write(work, SUM_UP, "[{ticket: a, team: b, assert: [{type: contains, value: zzz}]}]")
    result = run("rewrite", path, "--write")
    assert (result.status, path.read_text(), len(endpoint.of("target"))) == (2, SUM_UP, 1)
    assert "loses the variable `team`" in result.err


def test_a_draft_that_does_worse_is_kept_and_not_applied(work, endpoint):
    endpoint.script |= {
        "target": lambda call: "no" if "Now" in call.text else "yes",
        "rewrite": "Now {{x}}",
    }
    path = write(work, "Say {{x}}", "[{x: a, expected: 'yes'}, {x: b, expected: maybe}]")
    result = run_json("rewrite", path, "--write")
    assert (result.status, result.report["verdict"]["losses"], "rewritten" in result.report) == (
        1,
        1,
        False,
    )
    assert path.read_text() == "Say {{x}}"
    assert run("history", path, "--show", "v2").out == "Now {{x}}"


def test_a_file_that_changed_during_the_rewrite_is_left_alone(endpoint, triage_file):
    endpoint.script["rewrite"] = lambda call: triage_file.write_text("typed") and triage.REWRITTEN
    result = run("rewrite", triage_file, "--write")
    assert (result.status, triage_file.read_text()) == (2, "typed")
    assert run("history", triage_file, "--show", "2").out == triage.REWRITTEN


def test_the_brief_holds_a_few_anchors_and_no_copied_examples(endpoint, triage_file):
    run("rewrite", triage_file)
    [request] = endpoint.of("rewrite")
    assert sum(text in request.text for text in triage.CASES) == 3
    assert "(fixes 6, breaks 0)" in request.text
    assert "copied" not in request.text


def test_a_sentence_may_not_leave_its_condition():
    old, new = "{{#if a}}Offer a refund.{{/if}}", "Offer a refund.{{#if a}}{{/if}}"
    assert "out of a condition" in refusal(old, new)


def test_an_edit_may_not_change_how_the_file_is_read():
    guard = Guard(prompt("Sort the text.", "a.md"), Suite(), unsaved())
    assert "read as python-format" in guard.refusal("Sort the text. Label: {label}", [])


@pytest.mark.parametrize(
    "marked",
    ['Sort {{q}}.«»\n{{#if h}}\n{{role "model"}}\nok\n{{/if}}', "Sort this.\n{{q}}«»\nLabel:"],
)
def test_a_restated_rule_holds_for_every_input_and_comes_before_the_cue(marked):
    text, place = unmark(marked)
    assert Layout(prompt(text), []).append("Be brief.").span == place
