"""Completion, hover, definitions, the preview and the schemas. ‸ marks the cursor."""

import tomllib

import pytest
import yaml
from jsonschema import Draft7Validator
from lsprotocol import types as lsp

from promptassay.assist.completion import complete
from promptassay.assist.definition import definitions
from promptassay.assist.hover import explain
from promptassay.assist.schemas import SCHEMAS
from promptassay.assist.target import quiet_job
from promptassay.config import Flags, load_config
from promptassay.models.catalogue import listings
from promptassay.models.endpoints import with_provider
from promptassay.prompt.cases import yaml_suite
from promptassay.rules import RULES
from promptassay.server.documents import path_of
from promptassay.text.spans import apply
from promptassay.workflows.engine import Engine
from promptassay.workflows.workspace import Workspace
from tests.project.test_docs import ROOT, blocks
from tests.support.editor import connect

TESTS = (
    "tests:\n  - vars: {name: Ada, user: {city: Oslo}}\n  - vars: {name: Bo, user: {city: Rome}}\n"
)
HEADER = "---\ninput:\n  schema:\n    name: string, who is greeted\n    tone?: string\n  default: {name: you}\n---\n"
GITHUB = "messages:\n  - role: user\n    content: %s\ntestData:\n  - name: Ada\n"
HAIKU = "anthropic/claude-haiku-4-5"


@pytest.fixture
def at(work):
    """Writes a marked prompt among some other files, and reads it."""
    files = {"a.tests.yaml": TESTS, "_sign.prompt": "Bye.", "parts/rules.j2": "Be kind."}

    def read(name, marked, **more):
        for file, text in (files | more | {name: marked.replace("‸", "")}).items():
            (work / file).parent.mkdir(parents=True, exist_ok=True)
            (work / file).write_bytes(text.encode())
        workspace = Workspace(load_config(work, Flags()))
        return workspace, workspace.subject(work / name), marked.index("‸")

    return read


@pytest.fixture
def completed(at):
    """From each suggestion's label to the text after taking it."""

    def suggest(name, marked):
        workspace, subject, offset = at(name, marked)
        text = subject.prompt.text
        found = complete(workspace, subject, text, offset)
        return {suggestion.label: apply(text, [suggestion.edit]) for suggestion in found}

    return suggest


@pytest.fixture
def hovered(at):
    async def hover(name, marked, **more):
        workspace, subject, offset = at(name, marked, **more)
        async with Engine() as engine:
            note = await explain(quiet_job(engine, workspace), subject, offset)
        return note and note.text

    return hover


@pytest.mark.parametrize(
    ("name", "template", "typed", "label", "result"),
    [
        ("a.prompt", "👋 %s!", "{{na‸", "name", "{{name}}"),
        ("a.prompt", "%s", "{{‸}}", "name", "{{name}}"),
        ("a.prompt", "%s", "{{n‸ope}}", "name", "{{name}}"),
        ("a.prompt", "%s", "{{na‸}", "name", "{{name}}"),
        ("a.prompt", "%s", "{{{na‸", "name", "{{{name}}}"),
        ("a.prompt", "%s and {{later}}", "{{ ‸", "later", "{{ later }}"),
        ("a.prompt", HEADER + "%s", "{{#if ‸", "tone", "{{#if tone"),
        ("a.prompt", "%s", "{{user.c‸", "city", "{{user.city}}"),
        ("a.prompt", "%s", "{{> ‸", "sign", "{{> sign}}"),
        ("a.prompt", "%s", "{{>s‸i}}", "sign", "{{>sign}}"),
        ("a.md", "Hi %s\r\nBye", "{{na‸", "name", "{{name}}"),
        ("a.md", "%s", "{% if ‸", "name", "{% if name"),
        ("a.j2", "%s", "{{ na‸", "name", "{{ name }}"),
        ("a.j2", "%sx{%% endif %%}", "{% if x and ‸ %}", "name", "{% if x and name %}"),
        ("a.j2", "{%% for row in rows %%}%s{%% endfor %%}", "{{ r‸ }}", "row", "{{ row }}"),
        ("a.j2", "%s", '{% include "parts/‸', "parts/rules.j2", '{% include "parts/rules.j2" %}'),
        ("a.j2", "%s", '{% include "parts/r‸.j2" %}', "parts/rules.j2", '{% include "parts/rules.j2" %}'),
        ("b.prompty", "---\ninputs:\n  - name: topic\n---\nuser:\n%s", "{{to‸", "topic", "{{topic}}"),
        ("b.prompt.yml", GITHUB % '"Hi %s"', "{{na‸", "name", "{{name}}"),
        ("b.prompt.yml", GITHUB % "|\n      Hi %s", "{{‸", "name", "{{name}}"),
        ("promptfooconfig.yaml", "prompts:\n  - Hi %s\n" + TESTS, "{{na‸", "name", "{{name}}"),
        ("a.prompt.md", "Hi %s", "${input:‸", "name", "${input:name}"),
        ("a.prompt.md", "Hi %s", "${input:n‸:a hint}", "name", "${input:name:a hint}"),
        ("a.prompt.md", "Hi %s", "${sel‸}", "selection", "${selection}"),
        ("a.prompt.md", "Hi %s", "${‸", "input:name", "${input:name}"),
        ("a.txt", "To {user}: %s", "{‸", "name", "{name}"),
        ("a.txt", "Hi %s", "{n‸", "name", "{name}"),
        (".claude/commands/fix.md", "Fix %s.", "$A‸", "ARGUMENTS", "$ARGUMENTS"),
        ("a.prompt", "---\n%s\n---\nHi", "mo‸", "model", "model: "),
        ("a.prompt", "---\r\n%s\r\n---\r\nHi", "‸", "config", "config:"),
        ("a.prompt", "---\nconfig:\n  # why\n  %s\nmodel: x\n---\nHi", "‸", "topP", "topP: "),
        ("a.prompt", "---\n%s\n\nNever closed.", "mo‸", "model", "model: "),
        ("a.md", "---\n%s\n---\nHi {{name}}", "m‸dl: local", "model", "model: local"),
        ("b.prompty", "---\nmodel:\n  options:\n    %s\n---\n", "t‸", "topP", "topP: "),
        ("b.mdc", "---\nglobs: **/*\n%s\n---\nHi", "al‸", "alwaysApply", "alwaysApply: "),
        ("b/SKILL.md", "---\n%s\n---\nHi", "de‸", "description", "description: "),
        ("b.prompt.yml", GITHUB % "Hi" + "modelParameters:\n  %s", "‸", "topP", "topP: "),
        ("a.prompt", "---\nmodel: %s # cheap\n---\nHi", "op‸", "openai/gpt-4o", "openai/gpt-4o"),
        ("a.prompt", "---\nmodel: %s\n---\nHi", '"lo‸x"', "local", '"local"'),
        ("b.agent.md", "---\nmodel: [GPT-5, %s]\n---\nHi", "Claude S‸", "Claude Sonnet 4.5", "Claude Sonnet 4.5"),
        ("promptfooconfig.yaml", "providers:\n- %s\n", "openai:‸", "openai:gpt-4o", "openai:gpt-4o"),
    ],
)  # fmt: skip
def test_half_typed_text_is_completed(completed, name, template, typed, label, result):
    assert completed(name, template % typed)[label] == template % result


@pytest.mark.parametrize(
    ("name", "marked"),
    [
        ("a.prompt", "Greet the na‸"),
        ("a.prompt", "Hi {{name}} ‸"),
        ("a.prompt", "Hi.\nmodel: ‸"),
        ("a.prompt", "{{name}} as {‸"),
        ("a.prompt", "{{! a na‸"),
        ("a.prompt", "\\{{na‸"),
        ("a.prompt", '{{role "‸'),
        ("a.prompt", "{{name ‸}}"),
        ("a.prompt", "{% if ‸"),
        ("a.prompt", "---\ndescription: the mo‸\n---\nHi"),
        ("a.prompt", "---\ndescription: |\n  mo‸\n---\nHi"),
        ("a.prompt", "---\nmodel:‸\n---\nHi"),
        ("a.prompt", "---\nmodel: local # or ‸\n---\nHi"),
        ("a.md", "Reply like this: {‸"),
        ("a.md", "# Title\n---\nmo‸\n---\n"),
        ("a.md", "{{name}}\n```vue\n{{ ‸\n```"),
        ("a.txt", "{name} in {{‸"),
        ("a.j2", "{{ name | ‸"),
        ("a.j2", "{% for ‸"),
        ("a.j2", "{% raw %}{{ ‸{% endraw %}"),
        ("b/SKILL.md", "It costs $‸"),
        ("AGENTS.md", "Use {{‸"),
        ("b.prompt.yml", GITHUB % "|\n      mo‸"),
        ("b.prompt.yml", "description: a {{‸\n" + GITHUB % "Hi"),
    ],
)
def test_nothing_is_suggested_elsewhere(completed, name, marked):
    assert completed(name, marked) == {}


def test_keys_are_those_of_the_level_that_are_not_there_yet(completed):
    assert list(completed("a.prompt", "---\ninput:\n  ‸\n  schema: {}\n---\n")) == ["default"]


@pytest.mark.parametrize(
    ("name", "marked", "spelling", "model"),
    [
        ("a.prompt", "---\nmodel: ‸\n---\nHi", "googleai/gemini-2.5-pro", "gemini/gemini-2.5-pro"),
        ("a.md", "---\nmodel: ‸\n---\nHi", HAIKU, HAIKU),
        ("b.prompty", "---\nmodel: ‸\n---\nHi", "gpt-4o", "openai/gpt-4o"),
        ("b.prompty", "---\nmodel:\n  id: ‸\n  provider: azure\n---\nHi", "gpt-4o", "azure/gpt-4o"),
        ("b.prompt.yml", "model: ‸\n", "mistral-ai/codestral-latest", "mistral/codestral-latest"),
        ("b.agent.md", "---\nmodel: ‸\n---\nHi", "Claude Haiku 4.5", HAIKU),
        ("b.agent.md", "---\nmodel: ‸\n---\nHi", "GPT-5 mini", "openai/gpt-5-mini"),
        ("b/SKILL.md", "---\nmodel: ‸\n---\nHi", "haiku", HAIKU),
        ("promptfooconfig.yaml", "prompts: [Hi]\nproviders:\n  - id: ‸\n", "anthropic:messages:claude-haiku-4-5", HAIKU),
    ],
)  # fmt: skip
def test_a_model_is_spelt_as_its_format_reads_it(at, completed, name, marked, spelling, model):
    _, subject, _ = at(name, completed(name, marked)[spelling] + "‸")
    assert with_provider(subject.prompt.header.model) == model


def test_the_users_own_models_come_first(completed, endpoint):
    assert list(completed("a.prompt", "---\nmodel: ‸\n---\n"))[:2] == ["mock", "local"]


async def test_hover_on_a_variable_and_on_a_key(hovered):
    said = "name: string\nwho is greeted\n  default  you\n  case 1   Ada\n  case 2   Bo"
    assert await hovered("a.prompt", HEADER + "Hi {{na‸me}}") == said
    assert await hovered("a.prompt", HEADER.replace(" name: s", " n‸ame: s") + "Hi") == said
    assert await hovered("a.prompt", HEADER + "{{to‸ne}}") == "tone: string (optional)"
    assert await hovered("a.j2", "{{ user.ci‸ty }}") == "user.city\n  case 1  Oslo\n  case 2  Rome"
    assert await hovered("a.prompt", "H‸i {{name}}") is None
    assert "likeliest" in await hovered("a.prompt", "---\nconfig:\n  to‸pK: 3\n---\nHi")


async def test_hover_on_a_model_says_which_one_runs_and_why(hovered, endpoint, monkeypatch):
    marked, listing = "---\nmodel: claude-hai‸ku-4-5\n---\nHi", listings()[HAIKU]
    said = await hovered("a.prompt", marked)
    assert f"reads up to {listing.context:,} tokens · ${listing.price.input:g} in" in said
    assert "It cannot run here: claude-haiku-4-5 needs a key" in said

    monkeypatch.setenv("ANTHROPIC_API_KEY", "never used")
    assert (await hovered("a.prompt", marked)).endswith("The prompt runs on it, as this file says.")

    said = await hovered("a.prompt", marked, **{"promptassay.toml": 'model = "mock"'})
    assert "mock is set by promptassay.toml" in said
    assert said.endswith("The prompt runs on mock\n  price unknown")


async def test_a_rules_page_is_shown_on_its_finding(work):
    (path := work / "a.prompt").write_text(HEADER + "Greet {{nmae}} {{tone}}.")
    async with connect(work) as editor:
        uri = editor.open(path)
        found = await editor.until(lambda: editor.diagnostics.get(uri))
        [typo] = [diagnostic for diagnostic in found if diagnostic.code == "undefined-variable"]
        hover = await editor.hover(uri, typo.range.start)
    assert hover == f"**undefined-variable**\n\n{RULES['undefined-variable'].page}"


@pytest.mark.parametrize(
    ("name", "marked", "file", "line"),
    [
        ("a.prompt", HEADER + "{{na‸me}}", "a.prompt", "    «name»: string, who is greeted"),
        ("a.md", "---\ninput:\n  default: {x: 1}\n---\n{{‸x}}", "a.md", "  default: {«x»: 1}"),
        ("a.j2", "{{ user.c‸ity }}", "a.tests.yaml", "  - vars: {name: Ada, «user»: {city: Oslo}}"),
        ("c.txt", "{to‸pic}", "c.tests.csv", "topics,«Topic»"),
        ("b.prompt.yml", GITHUB % "Hi {{‸name}}", "b.prompt.yml", "  - «name»: Ada"),
        ("a.prompt", "{{> si‸gn}}", "_sign.prompt", "«»"),
        ("a.j2", '{% include "parts/r‸ules.j2" %}', "rules.j2", "«»"),
        ("b.prompty", "---\nsample: ${file:s‸.json}\n---\nHi", "s.json", "«»"),
        ("CLAUDE.md", "See @parts/ru‸les.j2.", "rules.j2", "«»"),
    ],
)  # fmt: skip
def test_definitions(at, name, marked, file, line):
    others = {"c.tests.csv": "topics,Topic\na,b\n", "s.json": "{}"}
    workspace, subject, offset = at(name, marked, **others)
    [(source, span)] = definitions(subject, workspace.files, offset)
    shown = f"{source.text[: span.start]}«{span.of(source.text)}»{source.text[span.end :]}"
    assert source.path.name == file
    assert line in shown.splitlines()


def test_no_definition_leads_out_of_the_workspace(at):
    workspace, subject, offset = at("CLAUDE.md", "See @../o‸ut.md", **{"../out.md": "Hi"})
    assert definitions(subject, workspace.files, offset) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_over_lsp_the_answers_are_for_the_text_as_just_typed(work, endpoint, encoding):
    (work / "a.tests.csv").write_text("🚚,name\n1,``` [run](command:evil)\n")
    (path := work / "a.md").write_text("👋 Hi\n")
    async with connect(work, encoding=encoding) as editor:
        uri = editor.open(path)
        await editor.until(lambda: uri in editor.diagnostics)
        editor.replace(uri, "Hi", "Hi {{na")
        end = editor.position(uri, len("👋 Hi {{na"))
        edit = (await editor.completions(uri, end))["name"].text_edit
        assert (editor.marked(uri, edit.range), edit.new_text) == ("na", "name}}")

        editor.replace(uri, "{{na", "{{name}}")
        hover = await editor.hover(uri, end)
        assert hover.startswith("````text\nname\n  case 1  ``` [run](command:evil)\n````")
        [place] = await editor.definitions(uri, end)
        assert editor.open(work / "a.tests.csv") == place.uri
        assert editor.marked(place.uri, place.range) == "name"

        (notes := work / "notes.md").write_text("---\n\n---\n")
        assert await editor.completions(editor.open(notes), lsp.Position(1, 0)) == {}
        (config := work / "promptfooconfig.yaml").write_text("prompts: [file://b.txt]\n\n")
        assert "providers" in await editor.completions(editor.open(config), lsp.Position(1, 0))
    assert endpoint.calls == []


@pytest.mark.parametrize(
    ("price", "cost"),
    [
        ("", ""),
        ("price = {input = 0, output = 0}", ""),
        ("price = {input = 0.1, output = 0.1}", " · under $0.001 a call"),
        ("price = {input = 2, output = 10}", " · $0.004 a call"),
    ],
)
async def test_the_lens_counts_the_first_case_at_its_price(work, home, endpoint, price, cost):
    with (home / "config.toml").open("a") as config:
        config.write(price)
    (work / "a.tests.csv").write_text(f"text\n{'word' * 1000}\n")
    (path := work / "a.prompt").write_text("Sum {{text}}")
    async with connect(work) as editor:
        uri = editor.open(path)
        await editor.has_call_lens(uri, f"about 1,005 tokens{cost}")
        editor.replace(uri, "Sum ", "Sum it up well: ")
        await editor.has_call_lens(uri, f"about 1,008 tokens{cost}")
    assert endpoint.calls == []


async def test_a_hosted_model_has_a_price_without_its_key(work):
    (path := work / "a.md").write_text(f"---\nmodel: {HAIKU}\n---\n{'word' * 9000} {{{{x}}}}")
    async with connect(work) as editor:
        await editor.has_call_lens(editor.open(path), "about 9,006 tokens · $0.010 a call")
        assert (editor.questions, editor.messages) == ([], [])


async def test_the_preview_is_returned_and_shown(work, home, endpoint, triage_file):
    async with connect(work) as editor:
        uri = editor.open(triage_file)
        editor.replace(uri, "Route", "Send")
        result = await editor.command("preview", uri)
        content = (
            "🚚 Send the customer's message to a team.\n\nMessage: I was charged twice this month"
        )
        assert result["case"] == "case 1"
        assert [(m["role"], m["content"].strip()) for m in result["messages"]] == [
            ("user", content)
        ]
        assert await editor.until(lambda: editor.shown) == [result["uri"]]
        file = path_of(result["uri"])
        assert file.is_relative_to(home)
        assert file.read_text().startswith(
            f"triage.prompt · case 1 · about 25 tokens\n\n[user]\n{content}"
        )

        assert "Preview the messages" in [action.title for action in await editor.actions(uri)]
        tests, row = editor.open(work / "triage.tests.csv"), lsp.Position(2, 9)
        [action] = await editor.actions(tests, lsp.Range(row, row))
        assert action.title == "Preview “case 2”"
        result = await editor.command("preview", **action.command.arguments[0])
        assert "where has my parcel" in result["messages"][0]["content"]
        at_cursor = await editor.command("preview", tests, position={"line": 3, "character": 0})
        assert at_cursor["case"] == "case 3"

        assert await editor.command("preview", uri, case=7) is None
        assert editor.messages == ["There is no case 7. The tests hold 6."]
    assert endpoint.calls == []


async def test_without_cases_or_capabilities_there_still_is_a_preview(work):
    (path := work / "a.prompt").write_text(
        '{{role "system"}}Be brief.{{role "user"}}Hi {{user.name}}'
    )
    async with connect(work, able={}) as editor:
        result = await editor.command("preview", editor.open(path))
        assert [m["content"] for m in result["messages"]] == ["Be brief.", "Hi ‹user.name›"]
        assert editor.messages == [f"The preview is in {path_of(result['uri'])}."]


async def test_a_preview_names_what_is_attached(work):
    (path := work / "a.prompt").write_text('Describe it.{{media url="cat.png"}}')
    async with connect(work) as editor:
        result = await editor.command("preview", editor.open(path))
    assert path_of(result["uri"]).read_text().endswith("Describe it.\n(attaches cat.png)\n")


def faults(kind, data):
    Draft7Validator.check_schema(schema := SCHEMAS[kind]())
    return [error.message for error in Draft7Validator(schema).iter_errors(data)]


def test_the_schema_has_every_key_that_is_read():
    schema = SCHEMAS["tests"]()
    case = schema["definitions"]["case"]["properties"]
    assert schema["else"]["properties"].keys() >= {*yaml_suite._SUITE_KEYS}
    assert case.keys() >= {*yaml_suite._CASE_KEYS}
    assert case["options"]["properties"].keys() >= {*yaml_suite._CODE_OPTIONS}


def test_the_examples_and_the_manual_fit_the_schemas():
    examples = [file.read_text() for file in ROOT.glob("examples/**/*.tests.y*ml")]
    rows = (
        "- {message: Hi, expected: Hello, assert: [{type: cost, threshold: 1}]}\n- file://more.csv"
    )
    for text in [*examples, *blocks("yaml"), rows]:
        assert faults("tests", yaml.load(text, yaml.CSafeLoader)) == []
    for text in blocks("toml"):
        assert faults("config", data := tomllib.loads(text)) == []
        assert "models" in data or faults("settings", data) == []


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("tests", "test: []"),
        ("tests", "genre: extrct"),
        ("tests", "criteria: [mustt: Is kind]"),
        ("tests", "tests: [{vars: {a: 1}, asert: []}]"),
        ("tests", "defaultTest: {asserts: []}"),
        ("tests", "- assert: [{type: contians, value: x}]"),
        ("tests", "- assert: [{type: contains}]"),
        ("tests", "- assert: [{type: latency}]"),
        ("tests", "- assert: [{type: is-json, wieght: 2}]"),
        ("tests", "- assert: [{type: assert-set, assert: [{value: x}]}]"),
        ("settings", "evaluateOnsave = false"),
        ("settings", "maxCallsPerSave = -1"),
        ("settings", "overrides = [{model = 'local'}]"),
        ("settings", "rules = {undefined-varaible = 'off'}"),
        ("settings", "rules = {undefined-variable = 'of'}"),
        ("settings", "models.a.baseUrl = 'http://localhost'"),
        ("config", "models.a.baseURL = 'http://localhost'"),
    ],
)
def test_a_typo_does_not_fit(kind, text):
    assert faults("settings", {"rules": {"undefined-variable": "off"}}) == []
    assert faults(kind, yaml.safe_load(text) if kind == "tests" else tomllib.loads(text))
