"""What a repository's files must not be able to do."""

import os

import pytest

from tests.support.cli import measure, run, run_json, tree


@pytest.mark.parametrize("name", ["../outside/private.txt", "link/private.txt", ".env"])
def test_a_config_cannot_name_a_prompt_that_is_not_the_workspace_s(work, name):
    text = "hidden\u200b"
    tree(
        work,
        {
            "promptfooconfig.yaml": f"prompts: ['file://{name}']",
            "../outside/private.txt": text,
            ".env": text,
        },
    )
    (work / "link").symlink_to(work.parent / "outside")
    assert "hidden" not in run("render", "promptfooconfig.yaml").out
    result = run("check", "--fix")
    assert (result.status, "is not read" in result.out) == (1, True)
    assert (work.parent / "outside/private.txt").read_text() == text


def refs(levels):
    sets = "".join(
        f"s{n}: {{type: assert-set, assert: [{', '.join([f'{{$ref: s{n + 1}}}'] * 10)}]}}\n"
        for n in range(levels)
    )
    return f"{sets}s{levels}: {{type: is-json}}\ntests: [{{assert: [$ref: s0]}}]"


@pytest.mark.parametrize(
    "files",
    [
        {
            "promptfooconfig.yaml": "prompts: ['file://**/*.txt', \"file://a\\0/*.txt\"]",
            "notes.md": "Hi",
        },
        {
            "promptfooconfig.yaml": "prompts: [a]\ntests: [assert: [{type: regex, value: '["
            + r"\a" * 60
            + "'}]]"
        },
        {"promptfooconfig.yaml": f"prompts: [a]\n{refs(8)}"},
        {"a.prompty": " " * 50_000 + "x"},
        {"a.prompt": "---\ninput: {schema: {properties: {a: {}}, required: true}}\n---\n{{a}}"},
        {
            "a.prompt": "---\na0: &a0 x\n"
            + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(1100))
            + "---\nHi"
        },
        {"a.prompt.yml": f"responseFormat: json_schema\njsonSchema: '{'1' * 5000}'"},
        {".gitignore": "build\\\n[z-a]\n" + "*a" * 14 + "*b\n", "a" * 50 + ".prompt": "Hi"},
    ],
)
def test_a_hostile_file_neither_stalls_nor_crashes_a_check(work, files, caplog):
    tree(work, files)
    for name in "ab":
        (work / name).symlink_to(".")
    os.mkfifo(work / "pipe.md")
    result = run_json("check")
    assert (result.status in (0, 1), result.err, caplog.records) == (True, "", [])


@pytest.mark.parametrize(
    "files",
    [
        {
            "a.tests.yaml": "defaultTest: {assert: [{type: contains, value: e}]}\ntests: file://c.csv",
            "c.csv": "x,expected\na,no\n",
        },
        {"a.tests.yaml": "defaultTest: {expected: 'no'}\ntests: [x: a]"},
        {
            "a.tests.yaml": "defaultTest: {assert: [type: is-json]}\ntests: [{vars: {x: a}, options: {disableDefaultAsserts: false}}]"
        },
        {"a.tests.jsonl": '{"x": "a", "assert": [{"type": "is-json"}]}'},
    ],
)
def test_no_check_is_dropped_in_silence(work, endpoint, files):
    endpoint.script["target"] = "yes"
    assert measure(tree(work, {"a.md": "{{x}}", **files})).statuses == ["fail"]


@pytest.mark.parametrize(
    "key", ["extensions: [file://hook.js:all]", "providers: [{id: a, transform: output.a}]"]
)
def test_code_that_every_test_passes_through_is_not_ignored(work, endpoint, key):
    path = tree(work, {"promptfooconfig.yaml": f"prompts: [Hi]\n{key}\ntests: [description: one]"})
    assert (measure(path, "--model", "mock").statuses, endpoint.calls) == (["unscored"], [])
