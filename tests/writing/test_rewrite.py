"""Rewriting: drafts, retries and the file on disk."""

import pytest

from tests.support import triage
from tests.support.cli import run, run_json, write
from tests.support.endpoint import Answer

SUM_UP = "Sum up {{ticket}} for {{team}}."


def test_rewrite_writes_only_with_write_and_keeps_the_files_bytes(endpoint, triage_file):
    def saved(text):
        return (
            ("\ufeff---\n# kept\nconfig: { temperature: 0 }\n---\n" + text)
            .replace("\n", "\r\n")
            .encode()
        )

    triage_file.write_bytes(saved(triage.PROMPT))
    endpoint.script["rewrite"] = f"```handlebars\n{triage.REWRITTEN.strip()}\n```"
    report = run_json("rewrite", triage_file).report
    assert report["verdict"] == {
        "outcome": "better",
        "wins": 6,
        "losses": 0,
        "ties": 0,
        "errors": 0,
    }
    assert report["rewritten"].encode() == saved(triage.REWRITTEN)
    assert triage_file.read_bytes() == saved(triage.PROMPT)

    assert run("rewrite", triage_file, "--write").status == 0
    assert triage_file.read_bytes() == saved(triage.REWRITTEN)
    assert "No change" in run("rewrite", triage_file, "--write").out
    assert len(endpoint.of("rewrite")) == 1


@pytest.mark.parametrize(
    "draft", ["That is one for billing.", Answer("Route {{message}} to", "length")]
)
def test_a_refused_draft_gets_one_retry_and_then_the_tested_fixes_are_used(
    endpoint, triage_file, draft
):
    endpoint.script["rewrite"] = draft
    result = run("rewrite", triage_file, "--write")
    first, second = endpoint.of("rewrite")
    assert "refused" not in first.text
    assert "was refused: it" in second.text
    assert "Composed from 1 tested fix, because mock gave no usable reply" in result.out
    assert triage_file.read_text() == triage.FIXED


def test_with_nothing_to_fall_back_on_the_reason_is_shown_and_no_case_is_spent(work, endpoint):
    endpoint.script["rewrite"] = "Sum up {{ticket}}."
    path = write(work, SUM_UP, "[{ticket: a, team: b, assert: [{type: contains, value: zzz}]}]")
    result = run("rewrite", path, "--write")
    assert (result.status, path.read_text(), len(endpoint.of("target"))) == (2, SUM_UP, 1)
    assert "loses the variable `team`" in result.err


def test_a_draft_that_does_worse_is_kept_and_not_applied(work, endpoint):
    endpoint.script |= {
        "target": lambda call: "no" if "Now" in call.text else "yes",
        "rewrite": "Now {{x}}",
    }
    path = write(work, "Say {{x}}", "[{x: a, expected: 'yes'}, {x: b, expected: maybe}]")
    result = run_json("rewrite", path, "--write")
    assert (result.status, result.report["verdict"]["losses"], "rewritten" in result.report) == (
        1,
        1,
        False,
    )
    assert path.read_text() == "Say {{x}}"
    assert run("history", path, "--show", "v2").out == "Now {{x}}"


def test_a_file_that_changed_during_the_rewrite_is_left_alone(endpoint, triage_file):
    endpoint.script["rewrite"] = lambda call: triage_file.write_text("typed") and triage.REWRITTEN
    result = run("rewrite", triage_file, "--write")
    assert (result.status, triage_file.read_text()) == (2, "typed")
    assert run("history", triage_file, "--show", "2").out == triage.REWRITTEN


def test_the_brief_holds_a_few_anchors_and_no_copied_examples(endpoint, triage_file):
    run("rewrite", triage_file)
    [request] = endpoint.of("rewrite")
    assert sum(text in request.text for text in triage.CASES) == 3
    assert "(fixes 6, breaks 0)" in request.text
    assert "copied" not in request.text
