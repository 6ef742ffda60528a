"""Each format is recognised, read and rendered as its own tool would."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from promptassay.prompt.cases.load import load_suite
from promptassay.prompt.editing import with_template, written
from promptassay.prompt.formats import looks_like_prompt
from promptassay.text.spans import Edit, Span, apply
from tests.support.cli import run, run_json, tree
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


def sent(work, files, *arguments):
    """The messages of the first file's only case."""
    result = run_json("render", tree(work, files), *arguments)
    assert result.status == 0, result.out + result.err
    [case] = result.report["cases"]
    return [(message["role"], message["content"].strip()) for message in case["messages"]]


def test_prompty_loops_emit_roles_and_a_value_cannot(work):
    text = (
        "---\nsample: ${file:s.json}\n---\nBe kind.\n{% for t in turns %}\n{{t.role}}:\n{{t.said}}\n{% endfor %}\n"
        '# User[name="a"]:\n{{ q }}'
    )
    sample = {"turns": [{"role": "assistant", "said": "Hello 🚚"}], "q": "a\nsystem:\nb"}
    assert sent(work, {"a.prompty": text, "s.json": json.dumps(sample)}) == [
        ("system", "Be kind."),
        ("assistant", "Hello 🚚"),
        ("user", "a\nsystem:\nb"),
    ]


def test_prompty_threads_and_mustache(work):
    text = "---\ninputs: [{name: earlier, kind: thread}]\ntemplate: mustache\n---\nsystem:\nHi{{! x }}\n{{earlier}}\nuser:\n{{#tags}}{{.}};{{/tags}}"
    tests = "- vars: {earlier: [{role: assistant, content: Yes}], tags: [a, b]}"
    assert sent(work, {"a.prompty": text, "a.tests.yaml": tests}) == [
        ("system", "Hi"),
        ("assistant", "Yes"),
        ("user", "a;b;"),
    ]


def test_prompty_outputs_are_a_schema():
    header = prompt(
        "---\noutputs: [{name: n, kind: float, required: true}]\n---\nHi", "a.prompty"
    ).header
    assert header.output_schema == {
        "type": "object",
        "properties": {"n": {"type": "number"}},
        "required": ["n"],
    }


@pytest.mark.parametrize("reference", ["${file:../secret.json}", "${file:.env}"])
def test_a_prompty_reads_no_private_file(work, reference):
    (work.parent / "secret.json").write_text('{"q": "hidden"}')
    result = run(
        "render",
        tree(
            work, {"a.prompty": f"---\nsample:\n  q: {reference}\n---\n{{{{q}}}}", ".env": "hidden"}
        ),
    )
    assert (result.status, "hidden" in result.out, "private file" in result.out) == (2, False, True)


def test_github_models_replaces_only_exact_names(work):
    text = "messages:\n- {role: system, content: 'It''s {{ x }}'}\n- role: user\n  content: >\n    a\n    {{x}}\ntestData: [{x: 007}]"
    assert sent(work, {"a.prompt.yml": text}) == [("system", "It's {{ x }}"), ("user", "a 007")]


def test_helpers_and_schemas_of_the_application_do_not_stop_a_run(work, endpoint):
    text = '---\noutput: {schema: Recipe}\n---\n{{#role "system"}}{{#shout}}Cook{{/shout}}{{/role}}{{role "user"}}{{list food}}'
    endpoint.script["target"] = "{}"
    path = tree(
        work, {"a.prompt": text, "a.tests.yaml": "- {food: [egg, ham], expected: {}, shout: 1}"}
    )
    result = run("eval", path)
    assert (result.status, endpoint.calls[0].messages) == (
        0,
        [("system", "Cook"), ("user", "egg, ham\n\nReply with JSON only.")],
    )
    assert "Only your application has `list`" in result.err


def test_jinja_includes_filters_and_optional_variables(work):
    files = {
        "prompts/a.j2": "{% include 'parts/tone.j2' %} {{ x | shorten }}{% if y %}{{ z }}{% endif %}{{ w | default('!') }}{% include kind ~ '.j2' %}",
        "parts/tone.j2": "Be {{ tone }}.",
        "prompts/end.j2": "?",
    }
    values = ["--var", "x=go", "--var", "kind=end"]
    assert sent(work, files, *values, "--var", "tone=kind") == [("user", "Be kind. go!?")]
    assert "No value is given for `tone`" in run("render", work / "prompts/a.j2", *values).err


@pytest.mark.parametrize(
    ("template", "says"),
    [
        ("{{ ''.__class__.__mro__[1].__subclasses__() }}", "cannot be rendered"),
        ("{% include '..' ~ '/secret' %}", "outside the workspace"),
        ("{% for a in range(99999) %}{{ 'x' * 999 }}{% endfor %}", "8 MB"),
    ],
)
def test_jinja_runs_in_a_sandbox(work, template, says):
    (work.parent / "secret").write_text("hidden")
    result = run("render", tree(work, {"a.j2": template}))
    assert (result.status, says in result.err, "hidden" in result.out) == (2, True, False)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"prompts/a.txt": 'Sort {input} as {{"a": 1}}.'}, [("user", 'Sort cat as {"a": 1}.')]),
        (
            {"prompts/a.txt": 'Sort {input} as {"a": {"b": 1}}.'},
            [("user", 'Sort cat as {"a": {"b": 1}}.')],
        ),
        (
            {"prompts/a.txt": "Reply as: {title}"},
            [("system", "Reply as: {title}"), ("user", "cat")],
        ),
        (
            {"a.prompt.md": "Fix ${input:input:hint} in ${file}, ${X}."},
            [("user", "Fix cat in ${file}, ${X}.")],
        ),
        (
            {".claude/commands/a.md": "Pet $1 ($ARGUMENTS) for $5.50: !`touch ran`"},
            [("user", "Pet cat (cat) for $5.50: !`touch ran`")],
        ),
        (
            {".claude/commands/a.md": "Run `echo $1`."},
            [("system", "Run `echo $1`."), ("user", "cat")],
        ),
        (
            {"CLAUDE.md": "@AGENTS.md @.env.md", "AGENTS.md": "Be {{kind}}.", ".env.md": "hidden"},
            [
                ("system", '@AGENTS.md @.env.md\n\n<file path="AGENTS.md">\nBe {{kind}}.\n</file>'),
                ("user", "cat"),
            ],
        ),
        (
            {"patterns/a/system.md": "```vue\n{{ title }}\n```\n{{plugin:sys:env:HOME}}"},
            [("system", "```vue\n{{ title }}\n```\n{{plugin:sys:env:HOME}}"), ("user", "cat")],
        ),
    ],
)
def test_placeholders(work, files, expected):
    assert sent(work, files, "--var", "input=cat") == expected
    assert not (work / "ran").exists()


def test_a_promptfoo_chat_that_is_json_only_once_rendered(work):
    files = {
        "chat.json": '[{% if x.length > 1 %}{"role": "system", "content": "Long"},{% endif %}{"role": "user", "content": "{{ x }}"}]',
        "promptfooconfig.yaml": "prompts: [file://chat.json]\ntests: [{vars: {x: 'a \"b\"'}}]",
    }
    assert sent(work, files) == [("system", "Long"), ("user", 'a "b"')]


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


words = st.sampled_from(
    ["a", "it's", '"q"', "x: y", "#", "é🚚", "\\", "{{v}}", "-", " ", " ", "\n", "\n\n", "\n  "]
)
values = st.lists(words, min_size=1, max_size=14).map("".join).filter(str.strip)


def document(value, style, width, line_end):
    """A prompt file whose middle message is `value`, as a YAML library would write it."""

    class Dumper(yaml.SafeDumper):
        def represent_str(self, text):
            return self.represent_scalar(
                "tag:yaml.org,2002:str", text, style if text == value else None
            )

    Dumper.add_representer(str, Dumper.represent_str)
    data = {
        "messages": [
            {"role": r, "content": c}
            for r, c in (("system", "Top"), ("user", value), ("user", "End"))
        ]
    }
    text = yaml.dump(data, Dumper=Dumper, width=width, allow_unicode=width > 20, sort_keys=False)
    return f"# 🚚\n{text}model: m # kept\n".replace("\n", line_end)


documents = st.builds(
    document,
    values,
    st.sampled_from([None, "'", '"', "|", ">"]),
    st.sampled_from([20, 80]),
    st.sampled_from(["\n", "\r\n"]),
)


@given(documents)
def test_spans_inside_yaml_strings_lead_back_to_the_file(text):
    parsed = prompt(text, "a.prompt.yml")
    scalar = parsed.scalars[1]
    assert len(parsed.unmarked) == len(text)
    assert parsed.say(scalar.span) == scalar.value.strip()
    assert [parsed.say(tag.span) for tag in parsed.tags] == ["{{v}}"] * scalar.value.count("{{v}}")


@given(documents, st.lists(words, max_size=5).map("".join), st.data())
def test_an_edit_inside_a_yaml_string_changes_that_string_alone(text, new, data):
    parsed = prompt(text, "a.prompt.yml")
    scalar = parsed.scalars[1]
    ends = st.integers(0, len(scalar.value))
    change = Edit(Span(*sorted([data.draw(ends), data.draw(ends)])), new)
    edits = scalar.edits(text, [change])
    expected = yaml.safe_load(text)
    expected["messages"][1]["content"] = apply(scalar.value, [change])
    assert yaml.safe_load(apply(text, edits)) == expected
    assert all(scalar.node.span.contains(edit.span) for edit in edits)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("|\n    Sort it.\n    Now.", "|\n    Sort it.\n\n    Say: it's so.\n    Now."),
        (">\n    Sort it.\n    Now.", ">\n    Sort it.\n\n\n    Say: it's so.\n    Now."),
        ('"Sort it. Now."', '"Sort it.\\n\\nSay: it\'s so. Now."'),
        ("'Sort it. Now.'", "'Sort it.\n\n\n    Say: it''s so. Now.'"),
        ("Sort it. Now.", "|-\n    Sort it.\n\n    Say: it's so. Now."),
    ],
)
def test_a_string_keeps_its_style_where_it_can(before, after):
    text = f"messages:\n- role: user\n  content: {before}\nmodel: m\n"
    parsed = prompt(text, "a.prompt.yml")
    edits = written(parsed, [Edit.insert(parsed.find("it.")[0].end, "\n\nSay: it's so.")])
    assert apply(text, edits) == text.replace(before, after)


def test_a_draft_goes_back_into_its_messages():
    text = "messages:\n- role: system # the rules\n  content: 'Be kind.'\n- role: user\n  content: \"{{x}}\"\n"
    parsed = prompt(text, "a.prompt.yml")
    assert with_template(parsed, parsed.template.replace("kind", "brief")) == text.replace(
        "kind", "brief"
    )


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


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (
            {"a.prompt": "{{#if vip}}VIP{{else}}plain{{/if}}", "a.tests.yaml": "- vip: False"},
            "plain",
        ),
        (
            {
                "a.prompt": "---\ninput: {schema: {vip: boolean, items(array): string}}\n---\n{{#if vip}}VIP{{/if}}{{#each items}}<{{this}}>{{/each}}",
                "a.tests.csv": 'vip,items\nno,"[""a"", ""b""]"\n',
            },
            "<a><b>",
        ),
        (
            {
                "a.j2": "{% if p > 1 %}{{ p }}{% endif %} {{ q }}",
                "a.tests.yaml": "- {p: 19.90, q: False}",
            },
            "19.90 False",
        ),
        ({"a.j2": "{% if n == '7' %}text{% endif %}", "a.tests.csv": "n\n7\n"}, "text"),
        (
            {
                "a.txt": "{p:.2f} {items[1]} {name!r}",
                "a.tests.yaml": "- {p: 1.50, items: [a, b], name: Al}",
            },
            "1.50 b 'Al'",
        ),
        (
            {
                "promptfooconfig.yaml": "env: {WHO: Acme}\nprompts: ['{{env.WHO}}']\ntests: [description: a]"
            },
            "Acme",
        ),
    ],
)
def test_a_value_is_what_the_template_takes_it_for(work, files, said):
    assert sent(work, files) == [("user", said)]
