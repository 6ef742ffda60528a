"""The model and the checks get the text that the user wrote."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptassay.prompt.cases.load import load_suite
from tests.support.texts import prompt, unmark, unsaved


def suite(kind, text, template="{{city}}", files=None):
    files = unsaved({f"a.tests.{kind}": text, **(files or {})})
    return load_suite(prompt(template, "a.md"), files)


def rows(parsed):
    assert parsed.problems == ()
    return [(case.input, case.answer) for case in parsed.cases]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("csv", '\ufeffcity,expected\n"Lyon, France",ok\n'),
        ("csv", "city;expected\r\nLyon, France;ok"),
        ("csv", "| city | expected |\n|---|:-:|\n| Lyon, France | ok |\n"),
        ("csv", "city\texpected\nLyon, France\tok\n"),
        ("csv", 'sep=,\nMy cases,\n\nCity , Expected,\n\n"Lyon, France", ok ,\n,,\n'),
        ("jsonl", '\ufeff{"city": "Lyon, France", "expected": "ok"}\r\n\r\n'),
        ("yaml", "\ufefftests:\r\n  - vars:\r\n      city: Lyon, France\r\n    expected: ok\r\n"),
        ("yaml", "---\n- city: Lyon, France\n  expected: ok\n"),
        (
            "yaml",
            "- vars: {city: 'Lyon, France', expected: ok}\n  assert: [{type: equals, value: '{{expected}}'}]",
        ),
    ],
)
def test_a_file_as_people_save_it(kind, text):
    assert rows(suite(kind, text)) == [("Lyon, France", "ok")]


@pytest.mark.parametrize(
    "written",
    ["NO", "007", "12:30", "1.10", "1.0", "yes", "2027-01-04", "1e3", "0x1F", "true", "12"],
)
def test_unquoted_yaml_is_what_was_written(written):
    assert rows(suite("yaml", f"- vars:\n    city: {written}\n  expected: {written}")) == [
        (written, written)
    ]


def test_numbers_in_jsonl_and_in_expected_objects():
    assert rows(suite("jsonl", '{"city": 1.10, "expected": 2.50}')) == [("1.10", "2.50")]
    expected = [("x", {"price": 1.1, "code": "007", "note": None})]
    assert (
        rows(suite("yaml", "- {city: x, expected: {price: 1.10, code: 007, note: null}}"))
        == expected
    )


def test_anchors_merges_and_default_tests():
    parsed = suite(
        "yaml",
        "defaultTest: {vars: {a: 1}, assert: [{type: is-json}]}\n"
        "tests:\n- vars: &base {city: Oslo, a: 2}\n- vars: {<<: *base, city: Rome}\n"
        "  assert: [{type: not-contains, value: '{{city}}'}]",
    )
    assert [case.variables for case in parsed.cases] == [
        {"a": 2, "city": "Oslo"},
        {"a": 2, "city": "Rome"},
    ]
    assert [(a.type, a.value, a.negated) for a in parsed.cases[1].assertions] == [
        ("is-json", None, False),
        ("contains", "Rome", True),
    ]


@pytest.mark.parametrize(
    ("kind", "marked", "says"),
    [
        ("csv", "city,expected\n🚚,a\n«Lyon, France,ok»\n", "3 cells"),
        ("csv", 'city,expected\n«"Lyon,ok»\nRome,ok\n', "quote"),
        ("csv", "«city,city»\na,b", "Two columns"),
        ("csv", "town,expected\n«Lyon,ok»", "no `city`"),
        ("jsonl", '{"city": "a"}\n«{"city": }»', "not one whole JSON object"),
        ("yaml", "tests:\n- vars: {city: a}\n  «asserts»: []", "Is it `assert`?"),
        ("yaml", "tests:\n- vars: {city: a}\n  assert: [«{type: equals}»]", "needs a `value`"),
        ("yaml", "tests:\n\t«- city: a»", "not tabs"),
        ("jsonl", '«{"city": "cut \\ud83d"}»', "half of a character"),
        ("yaml", "- vars: {city: «file://a.txt»}", "There is no a.txt"),
        ("yaml", "- {city: a, assert: [{type: «contians», value: a}]}", "Is it `contains`?"),
        ("csv", "city,expected_output\n«Lyon,ok»", "name it `expected`"),
        ("yaml", "- city: «Order» #41 is late", "in quotes"),
        ("yaml", "- {city: a, assert: [{type: regex, value: «'(a[)]'»}]}", "without its partner"),
        ("yaml", "«cases»: [city: a]", "under `tests`"),
        ("yaml", "- assert: [{type: «EQUALS», value: a}]", "Is it `equals`?"),
        ("yaml", "«- city:\xa0Paris»\n  expected: France", "no-break space"),
        ("yaml", "«```»yaml\n- city: a\n```", "code fence"),
        ("csv", "«```»csv\ncity,expected\na,b\n```", "code fence"),
        ("jsonl", '«[»\n  {"city": "a"}\n]', "JSON list"),
        ("yaml", "genre: «poem»", "must be one of"),
        ("yaml", "criteria:\n- «should: rhyme»", "`must:`"),
        ("yaml", 'tests:\n«- vars: {city: "a}»\n', "not valid YAML"),
    ],
)
def test_a_fault_is_marked_where_it_is(kind, marked, says):
    text, span = unmark(marked)
    [(_, problem)] = suite(kind, text).problems
    assert says in problem.message
    assert problem.span == span


def test_an_alias_bomb_and_deep_nesting_are_refused():
    bomb = "a0: &a0 [x, x]\n" + "".join(
        f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)
    )
    assert "expand" in suite("yaml", bomb).problems[0][1].message
    assert "nest" in suite("yaml", "[" * 5000).problems[0][1].message


def test_too_many_cases_are_refused():
    assert "20,000 cases" in suite("csv", "city\n" + "x\n" * 20_001).problems[0][1].message


cell = st.text("ab ,;\"'\n|é🚚\u2028{", min_size=1, max_size=8).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(cell, cell), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_tables_round_trip(pairs, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("city", "expected"), *pairs])
    assert rows(suite("csv", file.getvalue())) == pairs
    lines = "\n".join(json.dumps({"city": a, "expected": b}, ensure_ascii=False) for a, b in pairs)
    assert rows(suite("jsonl", lines)) == pairs


@given(
    st.lists(
        st.sampled_from(
            [
                "tests:",
                "- ",
                "vars:",
                " ",
                "\n",
                "{",
                "}",
                "[",
                '"',
                "city",
                ",",
                "assert:",
                "type: ",
                "*a",
                "&a ",
                "🚚",
                ": ",
                "\r",
            ]
        ),
        max_size=14,
    ).map("".join),
    st.sampled_from(["yaml", "csv", "jsonl"]),
)
def test_any_text_gives_cases_or_a_problem_inside_it(text, kind):
    parsed = suite(kind, text)
    for part in (*parsed.cases, *(problem for _, problem in parsed.problems)):
        assert 0 <= part.span.start <= part.span.end <= len(text)
