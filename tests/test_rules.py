"""The offline rules. «» marks where a finding is expected, and a text without it stays quiet."""

import random
import re
import string
import textwrap
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptassay.config import Config, Flags
from promptassay.rules import RULES
from promptassay.rules.rule import Context
from promptassay.text.secrets import find_secret, masked, redacted
from promptassay.text.spans import apply
from promptassay.workflows.check import check
from promptassay.workflows.workspace import Workspace
from tests.support.cli import run
from tests.support.corpus import stage
from tests.support.texts import ROOT, unmark


def workspace(files, **flags):
    return Workspace(Config(ROOT, Flags(**flags)), {ROOT / n: text for n, text in files.items()})


def problems(rule, text, name, files=None, **flags):
    place = workspace({**(files or {}), name: text}, **flags)
    found = check(
        place, place.subject(place.prompts_of(ROOT / name)[0] if ".tests." in name else ROOT / name)
    )
    return [problem for _, problem in found if problem.code == rule]


def expect(rule, marked, name="a.md", *, after=None, severity=None, files=None, safe=False):
    if "«" not in marked:
        assert problems(rule, marked, name, files) == []
        return
    text, span = unmark(marked)
    [problem] = problems(rule, text, name, files)
    assert (problem.span.of(text), problem.span) == (span.of(text), span)
    assert problem.severity == (severity or RULES[rule].severity)
    if after is not None:
        assert (apply(text, problem.fix.edits), problem.fix.safe) == (after, safe)
        assert problems(rule, after, name, files) == []


def token(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def header(yaml, body="Hello."):
    return f"---\n{yaml}\n---\n{body}\n"


def inputs(fields, body):
    return header("input:\n  schema:\n" + textwrap.indent(fields, "    "), body)


def messages(content, rest=""):
    return f"messages:\n  - role: user\n    content: {content}\n{rest}"


# The pages


def examples(page):
    for label, name, block in re.findall(
        r"^(Given|Flagged|Accepted)(?:,? (?:in )?`(.+)`)?:\n\n((?:    .*\n|\n)+)", page + "\n", re.M
    ):
        text = textwrap.dedent(block).strip() + "\n"
        text = re.sub(r"‹U\+(\w+)›", lambda m: chr(int(m[1], 16)), text)
        text = re.sub(r"‹(\d+) random characters›", lambda m: token(int(m[1])), text)
        text = re.sub(
            r"‹([\d,]+) kB of text›", lambda m: "word " * 200 * int(m[1].replace(",", "")), text
        )
        yield label, name, text


@pytest.mark.parametrize("rule", RULES)
def test_the_examples_on_a_page_do_what_it_says(rule):
    *others, (first, name, flagged), (second, _, accepted) = examples(RULES[rule].page)
    files = {name: text for _, name, text in others}
    assert (first, second) == ("Flagged", "Accepted")
    assert problems(rule, flagged, name, files)
    assert not any(problems(other, accepted, name, files) for other in RULES)


# Headers


def test_a_header_without_its_opening_rule():
    expect(
        "invalid-header", "«model»: a/b\n---\nHi.", "a.prompt", after="---\nmodel: a/b\n---\nHi."
    )
    expect(
        "invalid-header",
        "«--\r\nname»: a\r\n---\r\nHi.",
        "a/SKILL.md",
        after="---\r\nname: a\r\n---\r\nHi.",
    )
    expect("invalid-header", "Note: be brief\n---\nHi.")


@pytest.mark.parametrize(
    ("name", "text", "key"),
    [
        ("a.prompt", header("description: 👋\nconfig:\n  «temprature»: 1"), "temperature"),
        ("a.prompty", header("inputs:\n  - name: a\n    «defualt»: b"), "default"),
        ("a.mdc", header("«always_apply»: true"), "alwaysApply"),
        (".claude/commands/a.md", header('model: opus\n"«allowedTools»": Read'), "allowed-tools"),
        ("a.prompt.yml", messages("Hi", "«testdata»: []"), "testData"),
    ],
)
def test_a_misspelt_key_is_respelt(name, text, key):
    expect("misspelt-key", text, name, after=re.sub("«.*»", key, text))


@pytest.mark.parametrize(
    ("name", "yaml"),
    [
        ("a.prompt.md", "mode: agent\ndescription: A"),
        ("a.prompt", "config:\n  max_output_tokens: 5"),
        ("a.md", "inputs: [a]"),
        ("a.prompty", "inputs:\n  names: {type: string}"),
    ],
)
def test_other_keys_are_left_alone(name, yaml):
    expect("misspelt-key", header(yaml), name)


@pytest.mark.parametrize(
    ("name", "text", "meant"),
    [
        ("pdf-tools/SKILL.md", header("name: «PDF Tools»\ndescription: A"), "pdf-tools"),
        ("pdf/SKILL.md", header("name: '«docs»'\ndescription: A"), "pdf"),
        ("pdf/SKILL.md", header("«name»: pdf"), None),
        ("pdf/SKILL.md", header("name: pdf\n«description»: " + "é" * 1025), None),
        ("pdf/SKILL.md", "«# PDF»\nRead it.", None),
        ("SKILL.md", header("name: pdf\ndescription: " + "é" * 1024), None),
        ("a.mdc", header("globs: **/*\nalwaysApply: «yes»"), "true"),
        ("a.prompt", header("config:\n  «topP: 1.5»"), None),
        ("a.prompt", header("model: claude-haiku-4-5\nconfig:\n  «temperature: 1.5»"), None),
        ("a.prompt", header("model: gpt-4o\nconfig:\n  temperature: 1.5"), None),
        ("a.prompt", header("output:\n  format: «jsno»"), "json"),
        ("a.prompt.yml", messages("Hi", "modelParameters: {«top_p»: 1}"), "topP"),
        ("a.prompt.md", "«````prompt»\n" + header("mode: ask") + "````", None),
        ("a.agent.md", "«Hello.»\n" + "word " * 6000, None),
    ],
    ids=range(14),
)
def test_format_limits(name, text, meant):
    expect("format-limit", text, name, after=meant and re.sub("«.*»", meant, text))


def test_too_long_for_the_model_that_is_chosen():
    long = "word " * 10_000
    expect("too-long-for-model", header("model: «gpt-4»", long), "a.prompt")
    expect(
        "too-long-for-model", header("model: «gpt-4»", long[:35_000]), "a.prompt", severity="info"
    )
    expect(
        "too-long-for-model", header("model: gpt-4", f"{{{{#if a}}}}{long}{{{{/if}}}}"), "a.prompt"
    )
    expect(
        "too-long-for-model",
        header("model: gpt-4o\nconfig:\n  «maxOutputTokens: 90000»"),
        "a.prompt",
    )
    expect("too-long-for-model", long)
    assert problems("too-long-for-model", long, "a.md", model="local")


# Schemas


@pytest.mark.parametrize(
    ("field", "mended"),
    [
        ("a: «strng», 👋", "a: string, 👋"),
        ("a?: «int»", "a?: integer"),
        ("a(«aray», some): string", "a(array, some): string"),
        ("a(array):\n  b: «Boolean»", "a(array):\n  b: boolean"),
        ("a: «string the name»", None),
        ("«a(enum): low»", None),
        ("«a(array»: string", None),
        ("a: Recipe\nb(enum): [x, y]\n(*): any\nc?(object, more):\n  d: number", None),
        (
            "type: object\nproperties:\n  a: {type: «str»}",
            "type: object\nproperties:\n  a: {type: string}",
        ),
    ],
)
def test_picoschema(field, mended):
    expect("invalid-schema", inputs(field, ""), "a.prompt", after=mended and inputs(mended, ""))


def test_an_array_is_rewritten_safely():
    before, after = inputs("a?: «string[]», tags", ""), inputs("a?(array): string, tags", "")
    expect("invalid-schema", before, "a.prompt", after=after, safe=True)


def test_json_schema_in_a_string():
    schema = (
        '{"name": "👋", "schema": {\n    "properties": {"city": {}},\n    "required": ["«ctiy»"]}}'
    )
    text = messages("Hi", f"responseFormat: json_schema\njsonSchema: |\n  {schema}\n")
    expect(
        "invalid-schema",
        text,
        "a.prompt.yml",
        after=text.replace("«ctiy»", "city"),
        severity="warning",
    )


def test_json_schema_elsewhere():
    config = (
        "prompts: [Hi]\ntests:\n  - assert:\n      - type: is-json\n        value: {«required: a»}"
    )
    expect("invalid-schema", config, "promptfooconfig.yaml")
    form = "{type: json_schema, json_schema: {schema: {type: «objet»}}}"
    expect(
        "invalid-schema", header(f"model:\n  parameters:\n    response_format: {form}"), "a.prompty"
    )
    expect(
        "invalid-schema",
        header("outputs:\n  - {name: a, kind: «strin»}"),
        "a.prompty",
        severity="warning",
    )


# Templates and variables


@pytest.mark.parametrize(
    ("name", "text", "meant", "severity"),
    [
        ("a.prompt.yml", messages('"👋 \\"«{{ name }}»\\""'), "{{name}}", "error"),
        ("a.prompt.yml", messages("Use ${{ secrets }} and {{name}}"), None, None),
        ("a.prompt.yml", messages("Hi «{% if a %}»"), None, "error"),
        ("a.prompt", "Hi «{% if a %}»", None, "error"),
        ("a.prompt", "«{{#if a == 1}}»a{{/if}}", None, "error"),
        ("a.prompt", "{{«jsno» a}} {{list a}}", "json", "warning"),
        ("a.prompt", "{{#if a}}a{{«esle»}}b{{/if}}", "else", "warning"),
        ("a.prompt", inputs("name: string", "Hi «{name}»."), "{{name}}", "warning"),
        ("a.j2", "Hi «{ name }}».", "{{ name }}", "warning"),
        ("a.j2", "{{ a | «uper» }} {{ a | slugify }}", "upper", "warning"),
        ("a.j2", 'Reply as {"a": {b}} to {{ c }}.', None, None),
        ("a.prompty", "«sytem»:\nBe kind.\nUse:\nuser:\nHi", "system", "warning"),
        ("a.prompt.md", header("agent: ask", "Open `«${input:file»` now."), None, "warning"),
        ("AGENTS.md", "Write {{ a }} and {% if b %}.", None, None),
    ],
)
def test_templates(name, text, meant, severity):
    after = meant and re.sub("«.*»", meant, text)
    expect("invalid-template", text, name, after=after, severity=severity)


def test_a_missing_prompt_of_a_config():
    config, files = "prompts:\n  - Hi\n  - «file://relpy.txt»\n", {"reply.txt": "Hello"}
    after = "prompts:\n  - Hi\n  - file://reply.txt\n"
    expect("missing-file", config, "promptfooconfig.yaml", files=files, after=after)
    expect("missing-file", "prompts: [«file://b.txt»]", "promptfooconfig.yaml")


def test_undefined_variables():
    fields = "name: string\nuser:\n  email: string\nitems(array):\n  price: number"
    for body, meant, severity in [
        ("👋 {{«nmae»}}", "name", "error"),
        ("{{#if «vip»}}a{{/if}}", None, "warning"),
        ("{{user.«emial»}}", "email", "warning"),
        ("{{#each items}}{{«pirce»}} {{colour}}{{/each}}", "price", "warning"),
        ("{{#each items as |item|}}{{item.price}}{{/each}} {{items.length}}", None, None),
    ]:
        text = inputs(fields, body)
        after = meant and re.sub("«.*»", meant, text)
        expect("undefined-variable", text, "a.prompt", after=after, severity=severity)
    expect("undefined-variable", inputs("type: object", "{{a}}"), "a.prompt")
    expect(
        "undefined-variable",
        inputs("a: string", "«{{> p}}»"),
        "a.prompt",
        files={"_p.prompt": "{{b}}"},
        severity="warning",
    )


def test_unused_variables():
    before, after = inputs("a: string\n«tone»: string", "{{a}}"), inputs("a: string", "{{a}}")
    expect(
        "unused-variable",
        before.replace("\n", "\r\n"),
        "a.prompt",
        after=after.replace("\n", "\r\n"),
    )
    expect("unused-variable", inputs("name: string", "{{nmae}}"), "a.prompt")
    expect("unused-variable", inputs("name: string", "{{json this}}"), "a.prompt")
    bound = "inputs:\n  - name: unit\ntools:\n  - bindings: {u: {input: unit}}"
    expect("unused-variable", header(bound), "a.prompty")
    rows = "testData:\n  - {text: a, tone: b, expected: c}"
    expect("unused-variable", messages("«Sum up {{text}}»", rows), "a.prompt.yml", severity="info")


@pytest.mark.parametrize(
    ("name", "text", "meant"),
    [
        ("a.md", "👋 {{user_name}} {{«userName»}} {{user_name}}", "user_name"),
        ("a.j2", "{% for order in all %}{{ «ordr».id }}{% endfor %}", "order"),
        (".claude/commands/a.md", "Fix «$ARGUMENT».", "$ARGUMENTS"),
        (".claude/commands/a.md", "Fix $ARGUMENTS.\n```sh\nrun $ARGS\n```", None),
        ("a.prompt.md", header("agent: ask", "${«inptu:»file}"), "input:"),
        ("a.prompt.md", header("agent: ask", "${«selction»} ${files} ${PROJECT}"), "selection"),
        ("a.md", "{{item}} {{items}} {{text1}} {{text2}} {{reply_a}} {{reply_b}}", None),
        ("a.md", "{{date}} {{data}} {{context}} {{content}} {{min_words}} {{max_words}}", None),
    ],
)
def test_misspelt_variables(name, text, meant):
    expect("misspelt-variable", text, name, after=meant and re.sub("«.*»", meant, text))


def test_a_variable_is_compared_with_the_cases_and_the_text():
    tests = {"a.tests.csv": "message\nHello\n"}
    expect("misspelt-variable", "{{«mesage»}}", files=tests, after="{{message}}")
    expect(
        "misspelt-variable",
        "An animal: {{«aniaml»}}",
        severity="info",
        after="An animal: {{animal}}",
    )


# References

REPOSITORY = {
    "src/main.py": "",
    "docs/setup.md": "",
    "tests/unit/test_main.py": "",
    ".gitignore": "src/local.py\n",
    "package.json": '{"scripts": {"build": "", "lint": ""}}',
    "web/package.json": '{"scripts": {"dev": ""}}',
    "Makefile": "test lint: deps\n\tpytest\n",
    "justfile": "deploy env:\n  echo\n",
}


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("👋 See [it](«docs/steup.md»#top).", "docs/setup.md"),
        ("Follow @«docs/style.md» closely.", None),
        ("Read #file:«docs/style.md».", None),
        ("The parser is in `«src/parser.py»`.", None),
        ("```sh\npython «src/mian.py» > src/log.txt\n```", "src/main.py"),
        ("Run `npm run «biuld»`, then `npm run dev`.", "build"),
        ("```bash\nmake lint && make «docs»\n```", None),
        ("Run `just «dpeloy»`.", "deploy"),
        ("Run `pnpm install`, `pnpm list`, `yarn tsc` and `pnpm «biuld»`.", "build"),
        ("Browser tests are under `«tests/browser/»`.", None),
        ("Create `src/parser.py`. Keep `src/local.py`, `src/*.py` and `src/<name>.py`.", None),
        ("See `dist/a.js`, `lib/a.js`, [a](https://a.org/docs/a.md) and [b](../../b.md).", None),
        ("Name it after its module, such as\n`src/parser.py`. Upload `./photo.png`.", None),
        ("Make sure to just run `make -C web all`.", None),
    ],
)
def test_dead_references(text, meant):
    after = meant and re.sub("«.*»", meant, text)
    expect("dead-reference", text, "CLAUDE.md", files=REPOSITORY, after=after)
    expect("dead-reference", re.sub("[«»]", "", text), "CLAUDE.md")  # copied out of its repository


def test_a_missing_folder_counts_where_most_references_resolve():
    text = "See `src/main.py`, `docs/setup.md` and [the guide](«guides/start.md»)."
    expect("dead-reference", text, "AGENTS.md", files=REPOSITORY)


def test_a_link_that_climbs_starts_from_its_own_folder():
    files = {**REPOSITORY, "src/api/app.py": ""}
    expect("dead-reference", "See [it](«../docs/setup.md»).", "src/api/AGENTS.md", files=files)
    expect("dead-reference", "See [it](../../docs/setup.md).", "src/api/AGENTS.md", files=files)


def test_a_link_out_of_the_workspace_is_not_followed(work, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "notes.md").touch()
    (work / "docs").symlink_to(outside)
    (work / "AGENTS.md").write_text("See [a](docs/ntoes.md) and [b](../outside/ntoes.md).")
    assert "nothing found" in run("check", work).out


# Secrets

KNOWN = [
    *(prefix + token(40) for prefix in ("sk-proj-", "ghp_", "glpat-", "npm_", "xai-", "whsec_")),
    "sk-" + token(32, "0123456789abcdef"),
    "AKIA" + token(16, string.ascii_uppercase),
    f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{token(64)}\n{token(9)}=\n-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize("key", KNOWN, ids=range(len(KNOWN)))
def test_a_well_known_key(key):
    expect("secret", f"👋 {{{{! use «{key}» }}}}", "a.prompt")
    assert (redacted(f"é {key}."), masked(f"é {key}.")) == ("é [secret].", f"é {'*' * len(key)}.")


@pytest.mark.parametrize(
    "text",
    [
        header(f"apiKey: «{token(32, '0123456789abcdef')}»"),
        f'Send "client_secret": "«{token(30)}»".',
        f"The access token is «{token(28)}».",
        f"postgres://app:«{token(11)}7»@db.internal/orders",
        f"password = «{token(9)}7!»",
        f"Sign in with password `«{token(9)}7!»`.",
        f"«eyJ{token(20)}.eyJ{token(30)}.{token(43)}»",
    ],
    ids=range(7),
)
def test_a_likely_secret_is_reported_but_blocks_nothing(text):
    expect("secret", text, severity="warning")
    text, span = unmark(text)
    assert span.of(text) not in problems("secret", text, "a.md")[0].message
    assert not find_secret(text)


@pytest.mark.parametrize(
    "text",
    [
        "api_key: ${env:OPENAI_API_KEY}, token = process.env.GITHUB_TOKEN_V2",
        "Bearer YOUR_TOKEN_GOES_HERE_123, sk-" + "x" * 40,
        "postgres://user:password@db.internal/a and redis://a:dev1234@localhost",
        "key: getOrCreateSessionStorageKey, password: TestPass123",
        f"public key: {token(40)}, commit {token(40, '0123456789abcdef')}",
    ],
    ids=range(5),
)
def test_what_only_looks_like_a_secret(text):
    expect("secret", text)


# Prose


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("«<rules>»\n👋\n\n<data>\nb\n</data>", "<rules>\n👋\n</rules>\n\n<data>\nb\n</data>"),
        ("<all>\r\n«<one>»\r\na\r\n</all>", "<all>\r\n<one>\r\na\r\n</one>\r\n</all>"),
        ("<context>\na\n«</contxt>»", "<context>\na\n</context>"),
        ("Read «<doc>»{{a}}\nand reply.", "Read <doc>{{a}}</doc>\nand reply."),
        ("a\n«</doc>»", "a\n"),
        ("Greet <name> with a List<String>.<br>\nReply in <answer> tags, as `<a_b>` does.", None),
        ("Title:\n<title>\n\nBody:\n<the body text>\n\nEnd with </done> always.", None),
        ("<doc>{{a}}</doc>\n<critique>", None),
        ("{% if a %}\n<doc>\n{% else %}\n<doc n=1>\n{% endif %}\na\n</doc>", None),
    ],
)
def test_tags(before, after):
    expect("unclosed-tag", before, after=after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("👋\n«```»sh\na\n\nThen:\n```js\nb\n```", "👋\n```sh\na\n```\n\nThen:\n```js\nb\n```"),
        ("«```»\na\n\nThen:\n```\nb\n```", "```\na\n```\n\nThen:\n```\nb\n```"),
        ("1. Run\r\n   «~~~»\r\n   a", "1. Run\r\n   ~~~\r\n   a\r\n   ~~~"),
        ("````md\n```js\na\n```\n````", None),
        ("- ```sh\n  a\n  ```\nUse ```a``` inline.\nLike: ```json\n1\n```", None),
        ("Reply now:\n```json", None),
    ],
)
def test_fences(before, after):
    expect("unclosed-fence", before, after=after)


def test_fences_that_nest_and_fences_in_yaml():
    nested, mended = "«```»md\n```js\na\n```\n```", "````md\n```js\na\n```\n````"
    expect("unclosed-fence", nested, after=mended, severity="info")
    text = messages("|\n      «```»json\n      {}\n\n      Go.")
    after = messages("|\n      ```json\n      {}\n      ```\n\n      Go.")
    expect("unclosed-fence", text, "a.prompt.yml", after=after)


def test_repeated_instructions():
    rule = "Never promise a delivery date."
    for before, after, severity in [
        (f"- {rule}\r\n- 👋\r\n- «{rule}»\r\n", f"- {rule}\r\n- 👋\r\n", "warning"),
        (f"{rule} Be kind. «{rule}» Stop.", f"{rule} Be kind. Stop.", "warning"),
        (f"{rule}\n«Never promise any delivery date»", rule, "warning"),
        (f"# A\n{rule}\n# B\n«{rule}»\n", f"# A\n{rule}\n# B\n", "info"),
        (f"# A\n{rule}\n# B\n{rule}\n" + "word " * 2000, None, None),
        (f"{{% if a %}}\n{rule}\n{{% else %}}\n{rule}\n{{% endif %}}", None, None),
        (f"```\n{rule}\n{rule}\n```", None, None),
        ("Keep the reply under 5\nKeep the reply under 6", None, None),
    ]:
        expect("repeated-instruction", before, after=after, severity=severity)
    text, after = messages(f"|\n      - {rule}\n      - «{rule}»"), messages(f"|\n      - {rule}")
    expect("repeated-instruction", text, "a.prompt.yml", after=after)


@pytest.mark.parametrize(
    "text",
    [
        "👋 Be kind. «TODO»: add examples",
        "<!-- «FIXME»(ada) too long -->",
        "Tone: «TBD»",
        header("description: «TODO»"),
        header("description: '«Replace this with a description» of the agent.'"),
        header("description: Write a description of what the code does."),
        "You work for «<your company>».",
        "You support «<YOUR_PRODUCT>».",
        "Follow «[paste the policy here]».",
        "Write to «YOUR_EMAIL_HERE».",
        "«Lorem ipsum dolor sit amet», consectetur.",
        'Leave no TODO comments. Mark gaps with "TODO: reason" or `FIXME`.',
        "## TODO\nTODO list:\n- [ ] a",
        "Reply in this format:\nName: [Your Name]\nVerdict: [your answer here]",
        "Never use lorem ipsum. See [your guide](https://a.org).",
        "```\n<<<<<<< HEAD\n# TODO: a\n```",
    ],
)
def test_placeholders(text):
    expect("leftover-placeholder", text)


def test_a_merge_conflict_and_a_comment():
    expect(
        "leftover-placeholder", "a\n«<<<<<<< HEAD»\nb\n=======\nc\n>>>>>>> main", severity="error"
    )
    expect("leftover-placeholder", "{{! TODO: shorten }}Hi.", "a.prompt")


@pytest.mark.parametrize(
    ("name", "text", "plain"),
    [
        ("a.md", "\ufeff👋 re«\xad»fund\r\n", ""),
        ("a.md", "Be kind.«\U000e0068\U000e0069»", ""),
        ("a.md", "a «\u202e»b", ""),
        ("a.md", "a«\u200d»b", ""),
        ("a.md", "a«\x07»b", ""),
        ("a.md", "a«\u2028»b", " "),
        ("a.md", "10\xa0kg of {{«\xa0»a}}", " "),
        ("a.prompt", header("model:«\xa0»a/b\ndescription: a\xa0b"), " "),
        ("a.prompt", "«\ufeff»" + header("model: a/b"), ""),
        ("a.prompt.yml", messages('"Hi «\u200b»there"'), ""),
        ("a.md", "👩\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 می\u200cروم שלום\u200f!", None),
        ("a.md", "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f", None),
    ],
)
def test_invisible_characters(name, text, plain):
    after = None if plain is None else re.sub("«.*»", plain, text)
    expect("invisible-character", text, name, after=after, safe=True)


# All rules together


def test_check_applies_only_the_safe_fixes(work):
    text = inputs("tags: string[]", "Li\u200bst {{tgas}}.").replace("\n", "\r\n")
    (path := work / "a.prompt").write_bytes(text.encode())
    assert "Fixed 2" in run("check", "--fix", path).out
    mended = inputs("tags(array): string", "List {{tgas}}.").replace("\n", "\r\n")
    assert path.read_bytes().decode() == mended


def hits(text, name, files=None):
    place = workspace({**(files or {}), name: text})
    subject = place.subject(ROOT / name)
    context = Context(subject.prompt, subject.suite, place.files, place.config)
    return (hit for rule in RULES.values() for hit in rule.check(context))


PIECES = [
    *"\n|\n|\n\n|\r\n|\r| |  |👋|\ufeff|\u200b|\ufe0f|\xa0|\x0c|---\n|- |: |'|\"|`|```|```js\n|{|}|{{|}}".split(
        "|"
    ),
    *"<doc>|</doc>|</dco>|{{name}}|{{nmae}}|{{ name }}|{name}|{{#if a}}|{{/if}}|{{jsno a}}".split(
        "|"
    ),
    *"{% if a %}|{% endif %}|TODO: a|[INSERT X]|$ARGUMENT|${inptu:a}|sytem:|`src/mian.py`".split(
        "|"
    ),
    *"Never promise a delivery date. |string[]|strng|name|type: |[a]|(aray)|required: ".split("|"),
]
FRAMES = [
    ("a.md", "%s"),
    ("a.j2", "%s"),
    ("AGENTS.md", "%s"),
    ("a/SKILL.md", "---\nname: %s\n---\n%s"),
    ("a.mdc", "---\nalwaysApply: %s\n---\n%s"),
    ("a.prompt.md", "---\nagent: ask\n---\n%s"),
    ("a.prompt", "---\ninput:\n  schema:\n    name: string\n    b%s: %s\n---\n%s"),
    ("a.prompty", "---\ninputs:\n  - name: name\n    kind: %s\n---\n%s"),
    ("a.prompt.yml", "messages:\n  - role: user\n    content: |\n      %s\njsonSchema: %s"),
    ("promptfooconfig.yaml", "prompts:\n  - '%s'\n  - \"%s\"\nproviders: %s"),
]


@pytest.mark.parametrize(("name", "frame"), FRAMES)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), min_size=3, max_size=3)
)
def test_no_rule_raises_and_every_span_and_fix_is_valid(name, frame, parts):
    text = frame % tuple(parts[: frame.count("%s")])
    for hit in hits(text, name, REPOSITORY):
        edits = hit.fix.edits if hit.fix else ()
        for span in (hit.span, *(edit.span for edit in edits)):
            assert 0 <= span.start <= span.end <= len(text)
        assert not edits or apply(text, edits) != text


@pytest.mark.parametrize(
    "piece",
    [
        " ",
        "a",
        "`a` ",
        "```\n",
        "<a ",
        "<doc>\n",
        "[your ",
        "](a",
        "sk-",
        "key=",
        "TODO ",
        "a\u200b",
        "a/",
    ],
)
def test_a_long_repetitive_text_is_checked_quickly(piece):
    found = hits("Go " + piece * (220_000 // len(piece)) + ".", "AGENTS.md", REPOSITORY)
    start = time.process_time()
    list(found)
    assert time.process_time() - start < 3


def test_real_files_have_only_these_defects(shared, tmp_path):
    """Each was read in its context and labelled a real defect by a model."""
    found = set()
    for staged in stage(tmp_path.resolve()).values():
        place = Workspace(Config(staged.root))
        if staged.format != "companion" and place.is_checked(staged.path):
            found |= {
                (staged.path.name, problem.code)
                for _, problem in check(place, place.subject(staged.path))
                if problem.severity != "info"
            }
    assert found == {
        ("10-kitchen-sink.prompt", "invalid-header"),
        ("10-kitchen-sink.prompt", "invalid-template"),
        ("SKILL.md", "format-limit"),
        ("product.prompty", "example-breaks-format"),
        ("ai-slop.prompt.yml", "format-limit"),
        ("bug-review.prompt.yml", "format-limit"),
        ("coherence.prompty", "unused-variable"),
        ("error-invalid-yaml.prompt", "invalid-header"),
        ("error-unclosed-block.prompt", "invalid-template"),
        ("error-unclosed-block.prompt", "undefined-variable"),
        ("features.prompt", "invalid-schema"),
        ("prompt-quality-eval.prompt.yml", "format-limit"),
        ("react19-auditor.agent.md", "unclosed-fence"),
        ("warning-undefined-variable.prompt", "undefined-variable"),
        ("well-formed.prompt.yml", "format-limit"),
    }
