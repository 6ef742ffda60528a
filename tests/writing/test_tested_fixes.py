"""Fixes that arrive with their result, and the line that a failure is put on."""

import threading

import pytest

from tests.support import desk as scripted
from tests.support.cli import measure, run, run_json, write
from tests.support.desk import adding, desk, tickets
from tests.support.editor import connect
from tests.support.endpoint import Answer


def plan(path, *arguments):
    found = run_json("eval", path, *arguments).report["evaluation"]["patchPlan"]
    return [(patch["instruction"], *patch.get("trial", {}).values()) for patch in found]


def tried(endpoint, word):
    return [call for call in endpoint.of("target") if word in call.text]


def test_a_hopeless_patch_is_dropped_after_a_few_failing_cases(work, endpoint):
    path = desk(work, endpoint, *[""] * 20, *["tact"] * 20, patches=adding("Be loud.", "Use tact."))
    assert plan(path) == [("Use tact", 20, 0)]
    assert len(tried(endpoint, "Be loud.")) == 8
    assert min(tickets(tried(endpoint, "Be loud."))) >= 120
    assert len(tried(endpoint, "Use tact.")) == 40


def test_a_patch_is_dropped_once_it_has_broken_more_than_it_can_pay_for(work, endpoint):
    path = desk(work, endpoint, *["without tact"] * 37, *["tact"] * 3, patches=adding("Use tact."))
    assert plan(path) == []
    assert len(tried(endpoint, "Use tact.")) == 3 + 8


@pytest.mark.parametrize(
    ("fixes", "breaks", "offered"), [(2, 1, True), (3, 2, False), (1, 0, True)]
)
def test_a_slim_lead_is_not_offered(work, endpoint, fixes, breaks, offered):
    needs = ["tact"] * fixes + ["without tact"] * breaks
    path = desk(work, endpoint, *needs, patches=adding("Use tact."))
    assert plan(path) == [("Use tact", fixes, breaks)] * offered


def test_patches_that_help_only_together_are_one_fix_without_the_idle_one(work, endpoint):
    patches = adding("Use tact.", "Be loud.", "Show care.")
    path = desk(work, endpoint, *["tact care"] * 4, patches=patches)
    assert plan(path) == [("Apply 2 fixes together: Use tact; Show care", 4, 0)]


def test_a_pair_is_found_though_a_third_patch_spoils_the_lot(work, endpoint):
    patches = adding("Use tact.", "Be loud.", "Show care.")
    path = desk(work, endpoint, *["tact care without loud"] * 4, patches=patches)
    assert plan(path) == [("Apply 2 fixes together: Use tact; Show care", 4, 0)]


def test_patches_that_each_help_are_also_tried_as_one(work, endpoint):
    path = desk(work, endpoint, "tact", "care", "care", patches=adding("Use tact.", "Show care."))
    assert plan(path) == [
        ("Apply all 2 fixes: Show care; Use tact", 3, 0),
        ("Show care", 2, 0),
        ("Use tact", 1, 0),
    ]
    endpoint.script["rewrite"] = "Sure! Here it is."
    assert "Composed from 2 tested fixes" in run("rewrite", path, "--write").out
    assert measure(path).statuses == ["pass"] * 3


def test_above_temperature_0_a_flip_that_does_not_repeat_is_no_fix(work, endpoint):
    lucky = set()

    def target(call):
        if "Use tact." in call.text and "ticket 100" in call.text and call.text not in lucky:
            return lucky.add(call.text) or "done"
        return scripted.target(call)

    prompt = f"---\ntemperature: 0.8\n---\n{scripted.PROMPT}"
    path = desk(work, endpoint, "luck", "tact", prompt=prompt, patches=adding("Use tact."))
    endpoint.script["target"] = target
    assert plan(path) == [("Use tact", 1, 0)]


@pytest.mark.parametrize("op", ["insert", "replace"])
async def test_the_preferred_fix_keeps_its_word_with_a_judge_that_reads_the_prompt(
    work, endpoint, op
):
    def judge(call):
        reply = call.text.partition("<reply>")[2]
        stricter = "tact." in call.text.partition("<criteria>")[0] and "ticket 100" in call.text
        return {"reason": "r", "pass": "done" in reply and not stricter}

    change = {"op": op, "newText": " Use tact." if op == "insert" else "with tact."}
    patches = [{**adding("Use tact.")["patches"][0], **change}, *adding("Show care.")["patches"]]
    endpoint.script |= {
        "target": scripted.target,
        "criteria": judge,
        "patches": {"patches": patches},
    }
    rows = [
        f"{{x: ticket {n} needs {w}}}"
        for n, w in enumerate(["tact"] * 4 + ["care without tact"], 100)
    ]
    path = write(work, scripted.PROMPT, f"criteria: [{{must: Helps}}]\ntests: [{', '.join(rows)}]")
    async with connect(work) as editor:
        await editor.evaluated(uri := editor.open(path))
        best, other = await editor.fixes(uri)
        assert (best.title, best.is_preferred) == ("Use tact (fixes 3, breaks 0)", True)
        assert (other.title, other.is_preferred) == ("Show care (fixes 1, breaks 0)", None)
        editor.apply(best.edit)
        saved, before = editor.texts[uri], len(endpoint.calls)
        endpoint.script["patches"] = {"patches": []}
        verdict = (await editor.evaluated(uri)).metadata.verdict
    assert "tact." in saved
    assert (verdict.wins, verdict.losses) == (3, 0)
    assert {call.kind for call in endpoint.calls[before:]} == {"patches"}


async def test_the_diagnostics_are_out_before_any_fix_is_written(work, endpoint):
    release = threading.Event()
    path = desk(work, endpoint, "tact", patches=lambda _: release.wait(30) and adding("Use tact."))
    async with connect(work) as editor:
        editor.save(uri := editor.open(path))
        await editor.until(lambda: editor.evaluations and editor.diagnostics.get(uri))
        assert await editor.fixes(uri) == []
        release.set()
        await editor.until(lambda: len(editor.evaluations) == 2)
        assert [fix.title for fix in await editor.fixes(uri)] == ["Use tact (fixes 1, breaks 0)"]


RULES = "Answer {{x}}.\nNever apologise.\nUse at most 3 words.\nSign off with Regards.\n"


def marked(path):
    findings = measure(path).report["findings"]
    return sorted((f["range"]["start"]["line"], f["message"].partition(",")[0]) for f in findings)


def test_each_failure_goes_on_the_instruction_that_its_judge_quotes(work, endpoint):
    quotes = {
        "q1": "Never apologise.",
        "q2": "Never apologise",
        "q3": "Sign off with Regards.",
        "q4": "",
    }

    def judge(call):
        quote = next(quote for given, quote in quotes.items() if given in call.text)
        return {"reason": "r", "pass": False, "quote": quote}

    endpoint.script |= {"target": "No.", "criteria": judge}
    tests = "criteria: [{must: Is right}]\ntests: [{x: q1}, {x: q2}, {x: q3}, {x: q4}]"
    assert marked(write(work, RULES, tests)) == [(1, "In 3 of 4 cases"), (3, "In 1 of 4 cases")]


def test_checks_that_notice_one_broken_instruction_make_one_finding(work, endpoint):
    verdict = {"reason": "r", "pass": False, "quote": "Use at most 3 words."}
    endpoint.script |= {"target": "Far too many words here.", "criteria": [verdict, verdict]}
    tests = "criteria: [{must: Is short}, {must: Is terse}]\ntests: [{x: a}, {x: b}]"
    [finding] = measure(write(work, RULES, tests)).report["findings"]
    assert (finding["code"], finding["range"]["start"]["line"]) == ("wrong-length", 2)


def test_a_check_for_a_word_goes_on_the_instruction_that_names_it(work, endpoint):
    endpoint.script["target"] = "No."
    tests = "defaultTest: {assert: [{type: contains, value: Regards}]}\ntests: [{x: a}, {x: b}]"
    assert marked(write(work, RULES, tests)) == [(3, "In 2 of 2 cases")]
    ids = [
        measure(write(work, text, tests)).report["findings"][0]["id"]
        for text in (RULES, "Answer {{x}}.")
    ]
    assert ids[0] == ids[1]  # so a dismissal lasts


def test_a_reply_that_is_cut_off_after_a_wrong_start_still_gets_a_fix(work, endpoint):
    rambling = Answer("Well, one might say that", "length")
    endpoint.script["target"] = lambda call: "cold" if "answer alone" in call.text else rambling
    path = write(work, "---\nmax_tokens: 6\n---\nOpposite of {{x}}?", "[{x: hot, expected: cold}]")
    assert plan(path) == [("Forbid words around the answer", 1, 0)]
