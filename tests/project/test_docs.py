"""The manual's examples work, and its generated pages are current."""

import re
import runpy

import pytest

from promptassay.config import Flags, load_config
from promptassay.prompt.cases.load import load_suite
from tests.support.cli import run
from tests.support.texts import prompt, unsaved
from tests.support.tools import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    found = [
        b
        for page in PAGES
        for b in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)
        if "[language-server" not in b  # an editor's own file
    ]
    assert found
    return found


def test_generated_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "scripts/reference.py"))["pages"]().items():
        assert path.read_text() == text, "run `make docs`"


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            file = page.parent / target if target else page
            assert file.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
                assert anchor in [
                    re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
                ]


def test_settings_in_the_manual_load(home, work):
    for block in blocks("toml"):
        (home / "config.toml").write_text(block)
        assert load_config(work, Flags()).user.model_fields_set


def test_tests_in_the_manual_parse():
    for block in blocks("yaml"):
        suite = load_suite(prompt("{{message}}", "a.md"), unsaved({"a.tests.yaml": block}))
        assert (bool(suite.cases), suite.problems) == (True, ())


@pytest.mark.parametrize(
    "example", ["triage/triage.prompt", "booking/booking.md", "reply/reply.prompt"]
)
def test_the_examples_render(example):
    result = run("render", ROOT / "examples" / example)
    assert (result.status, "{{" in result.out) == (0, False)
