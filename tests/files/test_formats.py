"""Each format is recognised and read as its own tool would."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptassay.prompt.cases.load import load_suite
from promptassay.prompt.formats import looks_like_prompt
from tests.support.texts import ROOT, prompt, unmark, unsaved


@pytest.mark.parametrize(
    ("name", "text", "format"),
    [
        ("a.prompty", "Hi", "prompty"),
        ("a.prompt.yml", "", "github-models"),
        ("a.yaml", "model: m\nmessages:\n  - role: user\n    content: Hi", "github-models"),
        (".github/prompts/a.prompt.md", "Use `style={{x}}`.", "copilot"),
        ("a.prompt.md", "---\nmode: agent\n---\nUse {{x}}.", "copilot"),
        ("a.prompt.md", "---\ndescription: Sorts\n---\nSort {{x}}.", "plain"),
        ("a.instructions.md", "{{x}}", "copilot"),
        (".github/copilot-instructions.md", "", "copilot"),
        ("pdf/SKILL.md", "", "skill"),
        ("src/AGENTS.md", "", "agents"),
        (".claude/commands/git/commit.md", "", "claude-command"),
        (".cursor/rules/a.mdc", "", "cursor"),
        (".cursorrules", "", "cursor"),
        ("patterns/sum/system.md", "Title: {title}", "plain"),
        ("prompts/en/a.md", "{% if x %}Hi{% endif %}", "jinja"),
        ("prompts/a.md", "---\nNOW: {{ now }}\n---\nHi", "jinja"),
        ("templates/a.j2", "You are a poet. {{ x }}", "jinja"),
        ("system_prompt.txt", 'Sort {x} as {{"a": 1}}', "python-format"),
        ("templates/page.j2", "<!DOCTYPE html>\nYou are a member, {{ name }}", None),
        ("templates/nginx.conf.j2", "# You are a server\n{{ port }}", None),
        ("templates/motd.j2", "Welcome to {{ host }}", None),
        ("mail/welcome.txt", "Hi {{name}},\nwelcome aboard.", None),
        ("posts/a.md", "---\ntitle: A\nlayout: post\n---\n{{ author }}", None),
        ("docs/commands/build.md", "# build\nBuilds it.", None),
        ("chart/templates/NOTES.txt", "Visit {{ host }} to see it.", None),
        ("prompts/requirements.txt", "jinja2", None),
        ("out/prompts/index.txt", '1:["$","b",null,{"a":[2,3]}]\n' * 9, None),
        ("fixtures/chat.yml", "messages:\n  - role: user\n    content: Hi", None),
        ("notes.txt", "Use {name} there.", None),
        ("locale.yaml", "messages:\n  hello: Hi {{name}}", None),
        ("README.md", "---\ntitle: A\n---\n$ARGUMENTS and {{x}}", None),
    ],
)
def test_the_format_is_told_by_the_path_first(name, text, format):
    is_prompt = looks_like_prompt(ROOT / name, text, unsaved())
    assert (prompt(text, name).format if is_prompt else None) == format


@pytest.mark.parametrize(
    ("name", "text", "model", "parameters"),
    [
        (
            "a.prompty",
            "---\nmodel:\n  configuration: {type: azure_openai, azure_deployment: big, azure_endpoint: '${ENV:URL}'}\n  parameters: {max_tokens: 9, api_base: x}\n---\nHi",
            "azure/big",
            {"max_tokens": 9},
        ),
        (
            "a.prompty",
            "---\nmodel:\n  id: gpt-4\n  provider: openai\n  options: {maxOutputTokens: 9, temperature: '${env:T}'}\n---\nHi",
            "openai/gpt-4",
            {"max_tokens": 9},
        ),
        ("a.prompty", "---\nmodel: ${env:MODEL}\n---\nHi", None, {}),
        (
            "a.prompty",
            "---\nmodel: {id: gpt-4, provider: openai, connection: {endpoint: 'http://own'}}\n---\nHi",
            "custom/gpt-4",
            {},
        ),
        (
            "a.prompt.yml",
            "model: openai/gpt-4o\nmodelParameters: {topP: 0.5}",
            "openai/gpt-4o",
            {"top_p": 0.5},
        ),
        ("a.agent.md", "---\nmodel: Claude Sonnet 4.5 (copilot)\n---\nHi", "claude-sonnet-4-5", {}),
        ("a.agent.md", "---\nmodel: [GPT-4.1, GPT-5]\n---\nHi", "gpt-4.1", {}),
        (".claude/commands/a.md", "---\nargument-hint: [a] [b]\nmodel: inherit\n---\nHi", None, {}),
        ("a.mdc", "---\nglobs: **/*.ts, *.js\nalwaysApply: false\n---\nHi", None, {}),
        (
            "promptfooconfig.yaml",
            "prompts: [Hi]\nproviders: [{id: 'anthropic:messages:claude-x', config: {temperature: 1}}]",
            "anthropic/claude-x",
            {"temperature": 1},
        ),
        (
            "promptfooconfig.yaml",
            "prompts: [Hi]\nproviders: [{id: 'openai:gpt-4', config: {apiBaseUrl: 'http://own'}}]",
            "openai:gpt-4",
            {},
        ),
    ],
)
def test_the_model_and_its_parameters(name, text, model, parameters):
    parsed = prompt(text, name)
    assert (parsed.problems, parsed.header.model, parsed.header.parameters) == (
        [],
        model,
        parameters,
    )


@pytest.mark.parametrize(
    ("name", "marked", "says"),
    [
        ("a.j2", "🚚 «{% if a %}» b", "endif"),
        ("a.j2", "{% for a in b %}«{% endif %}»", "The open block is `for`"),
        ("a.j2", "a\n«{{ a b }}»\n", "Jinja cannot read"),
        ("a.j2", "«{{ a }»\n{{ b }}", "never closed"),
        ("a.j2", "«{% include 'b.j2' %}»", "no b.j2"),
        ("a.prompty", "---\nsample: «${file:s.json}»\n---\nHi", "no s.json"),
        (
            "a.prompt.yml",
            'messages:\n- role: user\n  content: "🚚\\n\\"a\\" «{{x}» b"',
            "lacks a brace",
        ),
        ("a.prompt.yml", "messages:\n- role: «usr»\n  content: a", "not a role"),
        (
            "a.prompt.yml",
            'responseFormat: json_schema\njsonSchema: |\n  {"name": "a"\n   «"»schema": {}}',
            "not valid JSON",
        ),
        ("a.mdc", "---\nglobs: *\n«alwaysApply true»\n---\n", "key: value"),
    ],
)
def test_a_fault_is_marked_where_it_is(name, marked, says):
    text, span = unmark(marked)
    [problem] = prompt(text, name).problems
    assert (says in problem.message, problem.span) == (True, span)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_prompty_roles_with_any_line_end(line_end):
    parsed = prompt(line_end.join(["system:", "Be kind.", "user:", "Hi"]), "a.prompty")
    assert [(role, parsed.say(span).strip()) for role, span in parsed.turns] == [
        ("system", "Be kind."),
        ("user", "Hi"),
    ]


PIECES = ["---\n", "{{", "}}", "{%", "%}", "{#", " if ", " for ", "x", "{", "}", "$1", "${input:", "user:\n", "messages:\n", "- ", "role: ", "content: ", "prompts: ", "tests:\n", "inputs: ", "model: ", "[", "]", '"', "'", "\n", "  ", "\r\n", "\ufeff", "🚚", "@a.md", "sample: ", "testData: ", "evaluators: ", "providers: "]  # fmt: skip
NAMES = ["a.prompty", "a.prompt.yml", "a.j2", "a.mdc", "SKILL.md", "CLAUDE.md", "a.prompt.md", "prompts/a.txt", "promptfooconfig.yaml"]  # fmt: skip


@pytest.mark.parametrize("name", NAMES)
@given(text=st.lists(st.sampled_from(PIECES), max_size=16).map("".join))
def test_any_text_parses_and_every_span_lies_in_it(name, text):
    parsed = prompt(text, name)
    suite = load_suite(parsed, unsaved())
    parts = [*parsed.tags, *parsed.uses, *parsed.problems, *suite.cases]
    for span in [parsed.body, parsed.first_line, *(part.span for part in parts)]:
        assert 0 <= span.start <= span.end <= len(text)
