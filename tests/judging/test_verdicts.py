"""Better or worse: the verdict on a save or a rewrite, and chance."""

import itertools

from tests.support import triage
from tests.support.cli import measure, run, tree
from tests.support.comparing import GOOD, OPEN, compare, metadata, passes_with, per_text, warm
from tests.support.editor import connect
from tests.support.endpoint import Answer


async def test_a_save_says_what_broke_and_one_action_takes_it_back(work, endpoint, triage_file):
    triage_file.write_bytes(GOOD.replace("\n", "\r\n").encode())
    async with connect(work) as editor:
        uri = editor.open(triage_file)
        before = editor.texts[uri]
        await editor.evaluated(uri)
        editor.replace(uri, "billing, shipping", "money, parcels")
        calls = len(endpoint.calls)
        await editor.evaluated(uri)
        assert not any("billing, shipping" in c.text for c in endpoint.calls[calls : calls + 6])
        assert "0/6 pass · worse than v1 (0 fixed, 6 broke)" in (await editor.lenses(uri))[0]
        [mark] = [d for d in editor.diagnostics[uri] if d.code == "regression"]
        assert editor.marked(uri, mark.range) == triage.LABELS_LINE.replace(
            "billing, shipping", "money, parcels"
        )

        [revert] = [
            fix for fix in await editor.fixes(uri) if fix.title == "Revert this change, as in v1"
        ]
        assert editor.apply(revert.edit) and editor.texts[uri] == before
        calls = len(endpoint.calls)
        await editor.evaluated(uri)
        assert "better than v2 (6 fixed, 0 broke)" in (await editor.lenses(uri))[0]
        assert len(endpoint.calls) == calls


def test_a_changed_requirement_is_no_regression(work, endpoint):
    endpoint.script["target"] = "one q two"
    path = tree(work, {"a.md": "Use at most 50 words. {{x}}", "a.tests.yaml": OPEN})
    measure(path)
    path.write_text("Use at most 2 words. {{x}}")
    result = measure(path)
    assert (result.statuses, result.report["verdict"]["ties"]) == (["fail"] * 6, 6)
    assert metadata(result)["changedRequirements"] == [
        "no longer: has at most 50 words",
        "now: has at most 2 words",
    ]


def test_a_case_that_the_old_version_never_ran_leaves_the_verdict_incomplete(endpoint, triage_file):
    measure(triage_file)
    triage_file.write_text(GOOD)
    triage_file.with_name("triage.tests.csv").write_text(
        f"{triage.TESTS}a new question here,billing\n"
    )
    result = measure(triage_file)
    assert (result.report["verdict"]["outcome"], result.report["usage"]["calls"]) == (
        "incomplete",
        7,
    )


def test_above_temperature_0_a_flip_that_does_not_repeat_is_flaky(work, endpoint):
    replies = iter(["q", "no", "q", "q"])
    endpoint.script["target"] = lambda call: next(replies)
    tests = "- {x: a, expected: q}"
    path = tree(work, {"a.prompt": "---\ntemperature: 1\n---\nOne {{x}}", "a.tests.yaml": tests})
    measure(path)
    path.write_text(path.read_text().replace("One", "Two"))
    report = measure(path).report
    assert (report["cases"][0]["flaky"], report["verdict"]["losses"]) == (True, 0)
    assert "regression" not in [finding["code"] for finding in report["findings"]]


def test_repeats_are_sampled_afresh_and_count_as_one_case(work, endpoint):
    wobble = itertools.cycle(["q", "q", "no"])
    endpoint.script["target"] = lambda call: next(wobble) if "b" in call.last else "q"
    path = tree(work, {"a.md": "{{x}}", "a.tests.csv": "x,expected\na,q\nb,q\n"})
    for _ in range(2):
        report = measure(path, "--repeat", 3).report
        assert [(c["status"], c.get("flaky")) for c in report["cases"]] == [
            ("pass", None),
            ("fail", True),
        ]
        assert report["usage"]["calls"] == 6


def test_a_version_keeps_the_partials_that_it_had(work, endpoint):
    endpoint.script["target"] = passes_with("Good")
    files = {"a.prompt": "Hi.\n{{> tone}} {{x}}", "_tone.prompt": "Good", "a.tests.yaml": OPEN}
    measure(path := tree(work, files))
    tree(work, {"_tone.prompt": "Bad"})
    for report in (measure(path).report, compare(path, "v1").report):
        [mark] = [finding for finding in report["findings"] if finding["code"] == "regression"]
        assert (report["verdict"]["outcome"], mark["range"]["start"]["line"]) == ("worse", 1)
        assert mark["message"].endswith("after a change in _tone.prompt.")
    assert len(endpoint.calls) == 12


def test_a_break_that_cannot_be_confirmed_is_still_shown(work, endpoint):
    endpoint.script["target"] = passes_with("Old")
    measure(path := tree(work, {"a.prompt": warm("Old"), "a.tests.yaml": OPEN}))
    path.write_text(warm("New"))
    endpoint.script["target"] = lambda call: Answer(status=400) if "Old" in call.text else "no"
    result = measure(path)
    assert (result.status, result.report["verdict"]["errors"]) == (2, 6)
    assert "regression" in [finding["code"] for finding in result.report["findings"]]


def test_a_rewrite_that_wins_by_chance_is_not_better(work, endpoint):
    lucky = per_text("q", "no")
    endpoint.script |= {
        "target": lambda call: lucky(call) if "New" in call.text else "no",
        "rewrite": "New {{x}}",
    }
    out = run("rewrite", tree(work, {"a.prompt": warm("Old"), "a.tests.yaml": OPEN})).out
    assert "0 fixed, 0 broke" in out and "(better)" not in out


def test_repeats_tell_a_case_that_often_fails_from_one_that_never_does(work, endpoint):
    coin = per_text("q", "no")
    endpoint.script["target"] = lambda call: coin(call) if "New" in call.text else "q"
    path = tree(work, {"a.prompt": warm("New"), "b.prompt": warm("Old"), "a.tests.yaml": OPEN})
    few, many = (compare(path, "b.prompt", more=[f"--repeat={n}"]) for n in (2, 8))
    assert (few.status, many.status, many.report["verdict"]["losses"]) == (0, 1, 6)
    assert (many.report["cases"][0]["runs"], many.report["cases"][0]["passes"]) == (8, 4)
    twins = metadata(compare(path, "replica", more=["--repeat=2"]))["compareJudgements"]
    assert twins[0]["signal"] == "unstable"
