"""The examples on each rule's page do what it says."""

import re
import textwrap

import pytest

from promptassay.rules import RULES
from tests.support.rules import problems, token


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
