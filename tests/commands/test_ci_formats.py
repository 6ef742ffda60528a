"""The formats that CI systems read."""

import json
import re
from xml.etree import ElementTree

import jsonschema
import pytest
import xmlschema
from markdown_it import MarkdownIt

from tests.support import tools, triage
from tests.support.cli import run, tree
from tests.support.endpoint import Answer

NASTY = (
    "<b>x</b> [a](http://a.b) ![i](c) @someone #1 | `*_ \x1b[2J\ufffe 100%\n::error::x ##[error]"
)
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
FILES = {
    "my prompts/a,b.prompt": triage.PROMPT,
    "my prompts/a,b.tests.csv": triage.TESTS,
    "broken.prompt": "🚚 {{#if x}}",
    "leaky.prompt": f"Use {SECRET} for {{{{message}}}}",
    "leaky.tests.csv": triage.TESTS,
}


@pytest.fixture
def printed(work, endpoint):
    tree(work, FILES)

    def target(call):
        if "labels" in call.text:
            return triage.target(call)
        return Answer(status=400) if "courier" in call.text else NASTY

    endpoint.script["target"] = target

    def of(form):
        result = run("eval", work, "--format", form)
        assert (result.status, SECRET[:12] in result.out, "\x1b" in result.out) == (2, False, False)
        return result.out

    return of


def test_sarif_is_valid_and_points_at_the_line_and_its_cases(printed):
    log = json.loads(printed("sarif"))
    schema = tools.fetched("sarif") / "package/lib/schemas/sarif-2.1.0-rtm.5.json"
    jsonschema.validate(log, json.loads(schema.read_text()))
    [only] = log["runs"]
    found = {result["ruleId"]: result for result in only["results"]}
    assert (
        found["invalid-template"]["locations"][0]["physicalLocation"]["region"]["startColumn"] == 4
    )
    label = found["unlisted-label"]
    places = [p["physicalLocation"] for p in (*label["locations"], *label["relatedLocations"][:1])]
    assert [(p["artifactLocation"]["uri"], p["region"]["startLine"]) for p in places] == [
        ("my%20prompts/a%2Cb.prompt", 1),
        ("my%20prompts/a%2Cb.tests.csv", 2),
    ]
    assert r"\[a\](http" in label["message"]["text"]
    assert only["invocations"][0]["executionSuccessful"] is False


def test_junit_is_valid_and_tells_errors_from_failures(printed):
    text = printed("junit")
    schema = tools.fetched("junit") / "package/test/resources/jenkins-junit.xsd"
    xmlschema.validate(text, xmlschema.XMLSchema(schema))
    suites = {
        s.get("name"): (s.get("failures"), s.get("errors")) for s in ElementTree.fromstring(text)
    }
    assert (suites["my prompts/a,b.prompt"], suites["broken.prompt"]) == (("5", "2"), ("1", "0"))


def test_in_a_gate_only_a_case_that_broke_is_a_junit_failure(work, endpoint, triage_file):
    old = tree(work, {"old.prompt": triage.PROMPT.replace("Route", "Send")})
    same = ElementTree.fromstring(
        run("compare", triage_file, "--against", old, "--format", "junit").out
    )
    old.write_text(triage.FIXED)
    worse = ElementTree.fromstring(
        run("compare", triage_file, "--against", old, "--format", "junit").out
    )
    assert [(r[0].get("failures"), r[0].get("skipped")) for r in (same, worse)] == [
        ("0", "6"),
        ("7", "0"),
    ]


def test_only_our_own_annotations_are_commands(printed):
    lines = printed("github").splitlines()
    commands = [
        re.fullmatch(r"::(\w+) (file=[^:]*)::(.*)", line)
        for line in lines
        if line.lstrip().startswith("::")
    ]
    assert all(commands)
    assert not any("##[" in line for line in lines)
    [warning] = [found for found in commands if found[1] == "warning"]
    assert warning[2].startswith("file=my prompts/a%2Cb.prompt,line=1,endLine=1,col=1,")
    assert "100%25" in warning[3]


def test_in_markdown_a_reply_makes_no_link_image_tag_or_mention(printed):
    page = MarkdownIt("commonmark").enable("table").render(printed("markdown"))
    assert set(re.findall(r"<(\w+)", page)) == {
        "h2",
        "h3",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "ul",
        "li",
        "strong",
        "code",
    }
    assert ("&lt;b&gt;x" in page, "@someone" in page, "http://" in page, page.count("<tr>")) == (
        True,
        False,
        False,
        4,
    )


@pytest.mark.parametrize("form", ["sarif", "junit", "github", "markdown", "html"])
@pytest.mark.parametrize("command", ["check", "rewrite", "optimize", "blame", "eval --dry-run"])
def test_every_command_prints_every_format(endpoint, triage_file, command, form):
    result = run(*command.split(), triage_file, "--format", form)
    assert (result.status, "Traceback" in result.err) == (0, False)
    assert result.out.strip() or (command, form) == ("check", "github")


def test_the_shell_completes_commands_and_formats(monkeypatch):
    monkeypatch.setenv("_PROMPTASSAY_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", "promptassay eval --format s")
    monkeypatch.setenv("COMP_CWORD", "3")
    assert run().out.strip() == "plain,sarif"


def test_the_page_shows_no_line_of_a_private_key(work):
    key = (
        "-----BEGIN RSA PRIVATE KEY-----\n" + "MIIEow1BAAKCAQEA" * 4 + "\n" + "Q2hhbmdlZ8RvQ2hh" * 4
    )
    page = run(
        "check",
        tree(work, {"a.prompt": f"Use\n{key}\n-----END RSA PRIVATE KEY-----\nnow"}),
        "--format",
        "html",
    ).out
    assert ("MIIEow" in page, "Q2hhbm" in page, "now</code>" in page) == (False, False, True)


def test_junit_is_green_exactly_when_the_status_is_0(endpoint, triage_file):
    for arguments, status in (
        (["rewrite"], 0),
        (["optimize", "--no-cache", "--max-calls", 3], 2),
        (["eval"], 1),
    ):
        result = run(*arguments, triage_file, "--format", "junit")
        [suite] = ElementTree.fromstring(result.out)
        assert (result.status, suite.get("failures") != "0", suite.get("errors") != "0") == (
            status,
            status == 1,
            status == 2,
        )


@pytest.mark.parametrize("form", ["text", "json", "sarif", "junit", "github", "markdown", "html"])
def test_a_token_in_a_reply_is_shown_nowhere(endpoint, triage_file, form):
    endpoint.script["target"] = f"Use {SECRET}"
    result = run("eval", triage_file, "--no-fixes", "--format", form)
    assert (result.status, SECRET[:12] in result.out) == (1, False)
