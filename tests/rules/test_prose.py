"""Rules on tags, fences, repeats, leftovers and invisible characters."""

import re

import pytest

from tests.support.rules import expect, header, messages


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
