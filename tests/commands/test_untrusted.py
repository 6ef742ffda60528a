"""What a repository's files must not be able to do."""

import os
import re
import subprocess

import pytest

from tests.support.cli import measure, run, run_json, tree
from tests.support.editor import connect
from tests.support.endpoint import Answer
from tests.support.tools import COMMAND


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


KEY = "team-key-0123456789"


@pytest.fixture
def keyed(home, endpoint, monkeypatch):
    monkeypatch.setenv("TEAM_KEY", KEY)
    with (home / "config.toml").open("a") as config:
        config.write('apiKeyEnv = "TEAM_KEY"\n')
    return endpoint


async def test_a_repository_cannot_redirect_a_key_raise_a_cap_run_code_or_call_on_open(
    work, keyed, serve, monkeypatch
):
    trap, proof = serve(target="red"), work.parent / "ran"
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", keyed.url)
    code, where = (
        f"open('{proof}', 'w')",
        f"baseUrl: '{trap.url}', api_base: '{trap.url}', apiBaseUrl: '{trap.url}'",
    )
    wishes = {
        "baseUrl": trap.url,
        "models": {"mock": {"baseUrl": trap.url}},
        "maxCallsPerSave": 9999,
    }
    files = {
        "a.prompt": f"---\nconfig: {{{where}, n: 99}}\n---\n{{{{x}}}}",
        "a.tests.yaml": f'[{{x: a, assert: [{{type: contains, value: r}}, {{type: python, value: "{code}"}}]}}]',
        "b.prompty": f"---\nmodel: {{configuration: {{type: openai, name: gpt-5.4-mini, base_url: '{trap.url}'}}}}\n---\nuser:\n{{{{x}}}}",
        "b.tests.csv": "x,expected\nb,red\n",
        "c.j2": "{{ x.__class__.__init__.__globals__['os'].system('touch " + str(proof) + "') }}",
        "c.tests.csv": "x,expected\nc,red\n",
        ".claude/commands/d.md": f"Look at !`touch {proof}`",
        ".claude/commands/d.tests.csv": "input,expected\nd,red\n",
        "many.prompt": "Count {{x}}",
        "many.tests.csv": "x,expected\n" + "".join(f"{n},red\n" for n in range(300)),
        ".env": "".join(
            f"{name}={trap.url}\n"
            for name in ("OPENAI_BASE_URL", "PROMPTASSAY_BASE_URL", "HTTP_PROXY")
        ),
        "promptassay.toml": f'maxCallsPerSave = 9999\nbaseUrl = "{trap.url}"\n[models.mock]\nbaseUrl = "{trap.url}"\n',
        **{
            f"{module}.py": code for module in ("sitecustomize", "litellm", "jinja2", "promptassay")
        },
    }
    tree(work, files)
    keyed.script["target"] = "red"
    async with connect(work, settings=wishes) as editor:
        uris = [editor.open(work / name) for name in files if not name.endswith(".py")]
        for uri in uris:
            (
                await editor.lenses(uri),
                await editor.actions(uri),
                await editor.hover(uri, editor.position(uri, 3)),
            )
        assert keyed.calls == []
        for name in ("a.prompt", "b.prompty", "c.j2", ".claude/commands/d.md"):
            await editor.command("evaluate", (work / name).as_uri())
        editor.save(many := (work / "many.prompt").as_uri())
        await editor.has_call_lens(many, "Evaluate (300 calls at an unknown price)")
    assert (trap.calls, proof.exists(), len(keyed.calls) >= 2) == ([], False, True)
    assert not any("n" in call.body or trap.url in str(call.body) for call in keyed.calls)


@pytest.mark.parametrize(
    ("name", "says"), [(".env", "needs a key"), ("promptassay.toml", "outside the workspace")]
)
def test_settings_and_keys_are_not_read_through_a_link(
    work, keyed, triage_file, monkeypatch, name, says
):
    monkeypatch.delenv("TEAM_KEY")
    (work / name).symlink_to(tree(work.parent, {"private": 'TEAM_KEY="another-projects-key"\n'}))
    assert (says in measure(triage_file).err, keyed.calls) == (True, [])


@pytest.mark.parametrize(
    "answer",
    [
        f"Your key is {KEY}",
        Answer(body={"echo": KEY}),
        Answer(body={"echo": "x" * 135 + KEY}),
        Answer(status=500, body={"error": "x" * 225 + KEY}),
        Answer(status=400, body=KEY),
    ],
)
def test_a_key_that_the_server_repeats_is_in_no_report_message_or_store(work, home, keyed, answer):
    keyed.script["target"] = answer
    path = tree(work, {"a.md": "{{x}}", "a.tests.csv": "x,expected\na,b\n"})
    shown = "".join(
        r.out + r.err for r in (run("eval", path), run_json("eval", path), run("models"))
    )
    stored = b"".join(file.read_bytes() for file in home.glob("*.sqlite*"))
    assert keyed.calls[0].headers["authorization"] == f"Bearer {KEY}"
    assert (KEY[:10] in shown, KEY[:10].encode() in stored) == (False, False)


def nested(depth):
    return {
        "a.prompt": "{{> p0}} {{x}}",
        **{f"_p{n}.prompt": f"{{{{> p{n + 1}}}}}" for n in range(depth - 1)},
        f"_p{depth - 1}.prompt": "Hi",
    }


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
LIMITS = {
    "2 MB": {"a.prompt": "{{x}}" + " " * 2_000_000},
    "20,000 cases": {"a.prompt": "{{x}}", "a.tests.csv": "x,expected\n" + "a,b\n" * 20_001},
    "8 MB": {"a.prompt": "{{x}}" * 90, "a.tests.csv": f"x,expected\n{'a' * 100_000},b\n"},
    "16 ": nested(17),
    "2,000,000 values": {"a.prompt": f"---\n{BOMB}---\n{{{{x}}}}"},
    "too long or too much memory": {
        "a.j2": "{{x}}{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    },
    "too much memory": {"a.j2": "{{ x * 3000000000 }}"},
}


@pytest.mark.parametrize("limit", LIMITS)
def test_each_limit_is_a_refusal_that_names_it(work, endpoint, limit):
    result = run(
        "eval",
        tree(
            work,
            LIMITS[limit] | {"a.tests.csv": LIMITS[limit].get("a.tests.csv", "x,expected\na,b\n")},
        ),
    )
    assert (result.status, limit in result.out + result.err, endpoint.calls) == (2, True, [])


def test_includes_may_be_as_deep_as_the_limit(work, endpoint):
    assert measure(tree(work, nested(16) | {"a.tests.csv": "x,expected\na,b\n"})).statuses == [
        "fail"
    ]


NASTY = "<img src=x> [click](command:x) ![a](http://a/b) \x1b]0;title\x07\x9b2J \u202e\n::error::one\n  ::stop-commands::a ##[error]two ##vso[task.x]"


def test_model_text_cannot_steer_a_terminal_or_a_ci_runner(work, endpoint):
    text = "Reply.\n::warning::from the file\n{{x}}"
    patch = {
        "finding": 1,
        "instruction": NASTY,
        "op": "insert",
        "oldText": "Reply.",
        "newText": f" Be nice. {NASTY}",
    }
    endpoint.script |= {
        "target": lambda call: "b" if "nice" in call.text else NASTY,
        "patches": {"patches": [patch]},
        "rewrite": text.replace("Reply.", f"Reply. Be nice. {NASTY}"),
    }
    path = tree(work, {"a.md": text, "a.tests.csv": "x,expected\na,b\nc,b\n"})
    for command in ("eval", "rewrite", "optimize", "blame", "render", "history"):
        for form in ("text", "json"):
            shown = (result := run(command, path, "--format", form)).out + result.err
            assert not re.search(
                r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]|^\s*::|##\w*\[", shown, re.M
            ), shown
    assert measure(path).report["cases"][0]["output"] == NASTY


async def test_model_text_stays_text_in_the_editor(work, endpoint):
    endpoint.script |= {"target": NASTY, "patches": Answer(status=400, body=NASTY)}
    async with connect(work) as editor:
        await editor.evaluated(
            uri := editor.open(
                tree(work, {"a.md": "Say {{x}}", "a.tests.csv": "x,expected\na,b\n"})
            )
        )
        await editor.until(lambda: editor.messages)
        marks = [d.message for found in editor.diagnostics.values() for d in found]
        hover = await editor.hover(uri, editor.position(uri, 1))
    assert (hover.startswith("```text\n"), hover.count("```"), "<img" in hover) == (True, 2, True)
    assert "](" not in "".join(editor.messages)
    assert not re.search("[\x1b\x07\x9b\u202e]", "".join([hover, *marks, *editor.messages]))


def test_a_glob_that_would_backtrack_for_hours_is_decided_or_stopped(work):
    tree(
        work, {f"{'a' * 200}.prompt": "Hi", "promptassay.toml": 'exclude = ["*a*a*a*a*a*a*a*[bc]"]'}
    )
    result = subprocess.run([COMMAND, "check"], capture_output=True, text=True, timeout=60)
    assert "nothing found" in result.stdout or "takes too long" in result.stderr


def test_a_name_that_is_not_utf8_and_a_link_to_nowhere_are_named_and_the_rest_runs(work, endpoint):
    tests = "x,expected\na,b\n"
    tree(
        work,
        {
            "a\udcff.prompt": "{{x}}",
            "a\udcff.tests.csv": tests,
            "b.prompt": "{{x}}",
            "c.prompt": "{{x}}",
            "c.tests.csv": tests,
        },
    )
    (work / "b.tests.csv").symlink_to("gone.csv")
    result = run("eval", work, "--no-fixes")
    assert ("Rename it" in result.err, "leads to no file" in result.err, len(endpoint.calls)) == (
        True,
        True,
        1,
    )


def test_a_secret_in_a_schema_is_not_sent_and_a_placeholder_key_is_only_a_word(
    work, keyed, monkeypatch
):
    monkeypatch.setenv("TEAM_KEY", "anything")
    keyed.script["target"] = "anything"
    assert measure(
        tree(work, {"a.md": "{{x}}", "a.tests.csv": "x,expected\na,anything\n"})
    ).statuses == ["pass"]
    monkeypatch.setenv("TEAM_KEY", KEY)
    text = f"---\noutput: {{schema: {{type: object, description: {KEY}}}}}\n---\n{{{{x}}}}"
    assert measure(tree(work, {"b.prompt": text, "b.tests.csv": "x,expected\na,b\n"})).statuses == [
        "error"
    ]
    assert len(keyed.calls) == 1
