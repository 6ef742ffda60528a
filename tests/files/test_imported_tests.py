"""Tests that were written for other tools keep their own rules."""

import json

import pytest

from tests.support.cli import measure, run, run_json, tree

YES = {"reason": "Fine.", "pass": True, "score": 0.6}


@pytest.fixture
def echo(endpoint):
    endpoint.script |= {"target": lambda call: call.last, "criteria": YES}
    return endpoint


def config(work, text, files=None):
    return tree(
        work,
        {
            "p.txt": "{{x}}",
            "promptfooconfig.yaml": f"prompts: [file://p.txt]\n{text}",
            **(files or {}),
        },
    )


@pytest.mark.parametrize(
    ("reply", "test", "status"),
    [
        (
            "a b",
            "assert: [{type: contains-all, value: [a, b]}, {type: not-icontains-any, value: 'C, D'}]",
            "pass",
        ),
        ("a b", "assert: [{type: contains-any, value: [A, 7]}]", "fail"),
        ("Yes", "assert: [{type: starts-with, value: y}]", "fail"),
        ("yes\n\n", "assert: [{type: regex, value: '^yes$'}]", "fail"),
        ("kitten", "assert: [{type: levenshtein, value: sitting, threshold: 3}]", "pass"),
        (
            'So: {"a": 1}',
            "assert: [{type: contains-json, value: {required: [a]}}, {type: not-is-json}]",
            "pass",
        ),
        ('So: {"a": 1}', "assert: [{type: contains-json, value: {required: [b]}}]", "fail"),
        (
            "a",
            "assert: [{type: equals, value: '{{x}}'}, {type: equals, value: b, weight: 0}]",
            "pass",
        ),
        (
            "a",
            "threshold: 0.75, assert: [{type: equals, value: a, weight: 3}, {type: equals, value: b}]",
            "pass",
        ),
        (
            "a",
            "threshold: 0.75, assert: [{type: equals, value: a, weight: 2}, {type: equals, value: b}]",
            "fail",
        ),
        (
            "a",
            "assert: [{type: assert-set, threshold: 0.5, assert: [{type: equals, value: a}, {type: equals, value: b}]}]",
            "pass",
        ),
        ("a", "assert: [{type: llm-rubric, value: Fine, threshold: 0.7}]", "fail"),
        ("a", "threshold: 0.7, assert: [{type: factuality, value: a}]", "fail"),
        ("a", "options: {prefix: <, suffix: '>'}, assert: [{type: equals, value: <a>}]", "pass"),
        ("a", "assert: [{type: latency, threshold: 60000}]", "pass"),
        ("a", "assert: [{type: latency, threshold: 0}]", "fail"),
        ("a", "assert: [{type: cost, threshold: 1}]", "unscored"),
        ("a", "description: nothing is asserted", "pass"),
        ("a", "assert: [{type: equals, value: a}, {type: javascript, value: 'true'}]", "unscored"),
        ("a", "assert: [{type: equals, value: b}, {type: python, value: 'True'}]", "fail"),
        (
            "a",
            "threshold: 0.9, assert: [{type: equals, value: a}, {type: similar, value: a}]",
            "unscored",
        ),
    ],
)
def test_promptfoo_s_rule(work, echo, reply, test, status):
    path = config(work, f"tests: [{{vars: {{x: {json.dumps(reply)}}}, {test}}}]")
    assert measure(path).statuses == [status]


@pytest.mark.parametrize(
    "tests",
    [
        "[{vars: {x: a}, assert: [{type: python, value: file://check.py}]}]",
        "[{vars: {x: a}, assert: [{type: equals, value: a, transform: output.a}]}]",
        "[{vars: {x: a}, options: {transformVars: vars}, assert: [{type: equals, value: a}]}]",
        "[{vars: {x: file://check.py}}]",
        "file://check.py:make_tests",
    ],
)
def test_code_is_not_run_and_costs_no_call(work, echo, tests):
    result = measure(config(work, f"tests: {tests}", {"check.py": "open('ran', 'w')"}))
    assert (result.status, result.statuses, echo.calls) == (2, ["unscored"], [])
    assert "Not run:" in result.err
    assert not (work / "ran").exists()


def test_files_defaults_and_lists(work, echo):
    path = config(
        work,
        "defaultTest: file://shared/default.yaml\n"
        "tests:\n- file://more/*.csv\n- file://rows.jsonl\n- vars: {x: [ok 1, no 2]}\n- vars: {x: file://long.txt}\n"
        "  assert: [$ref: '#/templates/long']\ntemplates: {long: {type: equals, value: file://long.txt}}",
        {
            "shared/default.yaml": "assert: [{type: contains, value: '{{word}}'}]\nvars: {word: ok}",
            "more/a.csv": "\ufeffx;__expected1;__expected2;__description\r\nok a;not-contains: b;ok a;one\r\nok b;icontains:C;;two\r\n",
            "rows.jsonl": '{"vars": {"x": "so", "word": "so"}}\n',
            "long.txt": "ok long\n",
        },
    )
    report = measure(path).report
    assert [(case["name"], case["status"]) for case in report["cases"]] == [
        ("one", "pass"),
        ("two", "fail"),
        ("case 3", "pass"),
        ("case 4", "pass"),
        ("case 5", "fail"),
        ("case 6", "pass"),
    ]
    assert "more/a.csv:3" in run("eval", work / "promptfooconfig.yaml", "--no-fixes").out


def test_a_fault_is_reported_in_the_file_that_has_it(work, echo):
    result = measure(config(work, "tests: file://t.csv", {"t.csv": "y,__expected\na,b\n"}))
    [finding] = [f for f in result.report["findings"] if f["code"] == "missing-variable"]
    assert (result.status, finding["path"], finding["range"]["start"]["line"]) == (2, "t.csv", 1)


def test_a_config_cannot_read_outside_the_workspace(work, echo):
    (work.parent / "secret.txt").write_text("hidden")
    result = measure(config(work, "tests: [{vars: {x: file://../secret.txt}}]"))
    assert (result.status, echo.calls, "hidden" in result.out) == (2, [], False)


def test_each_of_a_file_s_prompts_gets_its_own_findings_and_fixes(work, endpoint):
    tests = "tests: [{vars: {x: a}, assert: [{type: equals, value: 'no'}]}]"
    path = config(work, tests, {"p.txt": "Say nothing else.\n{{x}}\n---\nDecide.\n{{x}}\n"})
    endpoint.script["target"] = lambda call: (
        "no" if "Say" in call.text or "alone" in call.text else "Well, no."
    )
    report = run_json("eval", path).report
    assert [(c["name"], c["status"]) for c in report["cases"]] == [
        ("case 1, prompt 1", "pass"),
        ("case 1, prompt 2", "fail"),
    ]
    assert [finding["range"]["start"]["line"] for finding in report["findings"]] == [3]
    [patch] = report["evaluation"]["patchPlan"]
    assert (patch["oldText"], patch["trial"]) == ("Decide.", {"fixes": 1, "breaks": 0})


def test_a_broken_instruction_shows_but_does_not_fail_another_tool_s_case(work, echo):
    path = config(work, "tests: [{vars: {x: a}}]", {"p.txt": "Answer in at most 2 words. {{x}}"})
    result = measure(path)
    [finding] = result.report["findings"]
    assert (result.status, finding["code"], finding["severity"]) == (0, "wrong-length", "info")


GITHUB = """\
messages:
  - role: system
    content: Route the message. # by team
  - role: user
    content: '{{input}}'
testData:
  - {input: Hello World, expected: world}
  - {input: Good night, expected: world}
evaluators:
"""


@pytest.mark.parametrize(
    ("evaluator", "statuses"),
    [
        ("string: {endsWith: '{{expected}}'}", ["pass", "fail"]),
        ("string: {startsWith: GOOD, equals: Hello World}", ["pass", "fail"]),
        ("uses: github/similarity", ["pass", "pass"]),
        ("uses: someone/else", ["unscored", "unscored"]),
        (
            "llm: {prompt: '{{expected}} is {{completion}}', choices: [{choice: NIGHT, score: 0}, {choice: world, score: 0.5}]}",
            ["pass", "fail"],
        ),
    ],
)
def test_github_s_evaluators(work, echo, evaluator, statuses):
    assert measure(tree(work, {"a.prompt.yml": f"{GITHUB}  - {evaluator}\n"})).statuses == statuses
    assert bool(echo.calls) == ("unscored" not in statuses)


def test_a_rewrite_stays_inside_the_yaml_and_the_writer_sees_no_test_data(work, echo):
    text = f"{GITHUB}  - string: {{contains: '{{{{expected}}}}'}}\n".replace("\n", "\r\n")
    echo.script |= {
        "target": lambda call: "world" if "planet" in call.text else call.last,
        "rewrite": "[system]\nRoute the message to a planet.\n\n[user]\n{{input}}",
    }
    path = tree(work, {"a.prompt.yml": text})
    assert run("rewrite", path, "--write").status == 0
    assert path.read_bytes().decode() == text.replace("message.", "message to a planet.")
    assert "Hello World" not in echo.of("rewrite")[0].text


SKILL = {
    "pdf/SKILL.md": "---\nname: pdf\ndescription: Fills in forms.\n---\nUse the secret method.\n",
    "pdf-merge/SKILL.md": "---\nname: pdf-merge\ndescription: Joins files.\n---\nJoin them.\n",
}


def test_a_skill_s_evals_and_its_description(work, echo):
    evals = [
        {
            "id": 1,
            "prompt": "Fill in a form 🚚",
            "expectations": ["The reply asks for the form", "The script fill.py was run"],
        },
        {
            "id": 2,
            "prompt": "Sign my contract",
            "assertions": ["The file out.pdf was saved", "The document has a signature"],
        },
        {
            "id": 3,
            "prompt": "Join two forms",
            "expected_output": "The skill should not be triggered.",
        },
        {"id": 4, "prompt": "What is a form?", "should_trigger": False},
    ]
    echo.script["choice"] = lambda call: (
        "pdf-merge" if "Join two" in call.text else "none" if "Sign" in call.text else "pdf"
    )
    path = tree(work, {**SKILL, "pdf/evals/evals.json": json.dumps({"evals": evals}, indent=1)})
    report = measure(path).report
    assert {case["name"]: case["status"] for case in report["cases"]} == {
        "eval 1": "unscored",
        "eval 1, choice": "pass",
        "eval 2": "unscored",
        "eval 2, choice": "fail",
        "eval 3, choice": "pass",
        "eval 4, choice": "fail",
    }
    assert [call.last for call in echo.of("target")] == ["Fill in a form 🚚"]
    assert all("Joins files." in c.text and "secret" not in c.text for c in echo.of("choice"))
    assert [(f["code"], f["range"]["start"]["line"]) for f in report["findings"]] == [
        ("wrong-choice", 2)
    ] * 2


def test_a_layout_that_is_not_known_is_skipped(work, echo):
    echo.script["review"] = [YES] * 9
    result = measure(tree(work, {**SKILL, "pdf/evals/evals.json": '{"cases": [{"q": 1}]}'}))
    assert (result.report["evaluation"]["type"], "holds no cases" in result.err) == (
        "prompt-only",
        True,
    )


def test_a_sample_runs_beside_the_review_and_is_held_to_the_prompt_s_own_rules(work, echo):
    echo.script["review"] = [YES] * 9
    text = (
        "---\nsample: {q: one two three}\n---\nsystem:\nAnswer in at most 2 words.\nuser:\n{{q}}\n"
    )
    result = measure(tree(work, {"a.prompty": text}))
    assert (result.status, result.report["evaluation"]["type"]) == (1, "prompt-only")
    assert [(f["code"], f["range"]["start"]["line"]) for f in result.report["findings"]] == [
        ("wrong-length", 4)
    ]
    assert sorted(call.kind for call in echo.calls) == ["review", "target"]

    result = measure(tree(work, {"a.prompty": text.replace("in at most 2 words", "kindly")}))
    assert (result.status, result.statuses) == (0, ["unscored"])


DRAFT = {
    "criteria": ["Is polite"],
    "tests": [
        {"description": "a code", "vars": {"x": "007"}, "expected": "007", "rubric": ""},
        {
            "description": "open",
            "vars": {"x": "no: {{y}}"},
            "expected": "",
            "rubric": "Mentions {{y}}",
        },
    ],
}


def test_drafted_tests_are_labelled_saved_on_request_and_run(work, echo):
    echo.script |= {
        "tests": DRAFT,
        "criteria": lambda call: [YES] * (1 + ("Mentions" in call.text)),
    }
    path = tree(work, {"a.prompt": "---\nname: a\n---\n{{x}}"})
    assert "Model-written, by mock" in run("draft", path).out
    assert not (work / "a.tests.yaml").exists()
    assert run_json("draft", path, "--write").statuses == ["pass", "pass"]
    assert len(echo.of("tests")) == 1
    again = run("draft", path, "--write")
    assert (again.status, "there already" in again.err) == (2, True)


@pytest.mark.parametrize(
    ("given", "says"), [({"y": "a"}, "no `x`"), ({"x": "file://a.md"}, "file://")]
)
def test_a_draft_that_could_not_run_is_refused(work, echo, given, says):
    echo.script["tests"] = {"tests": [{"vars": given}]}
    result = run("draft", tree(work, {"a.md": "{{x}}"}), "--write")
    assert (result.status, says in result.err, len(echo.calls)) == (2, True, 2)
    assert not (work / "a.tests.yaml").exists()
