"""Real Helix, which has no plugin, no lenses and no questions, with the real server."""

import pytest

from tests.editors import helix, samples
from tests.support import triage

pytestmark = pytest.mark.editor


@pytest.fixture
def hx(tmp_path, on_path, triage_file):
    with helix.start(tmp_path / "hx", on_path, triage_file) as hx:
        yield hx


def test_save_fix_compare_and_restore(hx, endpoint, triage_file):
    hx.keys(":write\r")
    hx.sees(samples.FINDING)
    hx.until(lambda: hx.text.endswith(samples.LENS))

    hx.choose(samples.FIX)
    hx.is_told("6/6 pass · better than v1 (6 fixed, 0 broke) · score 100")
    hx.keys(":write\r")
    hx.has_saved(triage_file, triage.FIXED)
    hx.until(lambda: hx.text.endswith("score 100 · mock"))
    assert samples.FINDING not in hx.text

    hx.choose("Compare with…")
    hx.is_told("Answer in the code actions: Compare triage.prompt with what?")
    hx.choose("→ v1")
    hx.is_told("Answer in the code actions: Structured")
    hx.actions()
    hx.sees("At most 0 calls")  # which the message has no room for
    hx.keys("\r")  # a line of the question is no answer
    hx.is_told("Answer in the code actions: Structured")
    hx.choose("→ Compare")
    hx.is_told("workspace is better than v1")

    hx.choose("Show the results: 6/6 pass")
    hx.sees("baseline (auto)")
    hx.keys(":buffer-close\r")
    hx.no_longer_sees("baseline (auto)")

    hx.choose("Restore an earlier version")
    hx.is_told("Restore which version")
    hx.choose("→ v1")
    hx.no_longer_sees(triage.LABELS_LINE)
    hx.keys(":write\r")
    hx.has_saved(triage_file, triage.PROMPT)


def test_cancel_close_a_question_and_rewrite(hx, endpoint):
    samples.hold_replies(endpoint)
    hx.keys(":write\r")
    hx.until(endpoint.called.is_set)
    hx.choose("Cancel the run")
    hx.is_told("Cancelled.")
    endpoint.gate.set()

    hx.choose("Compare with…")
    hx.is_told("with what?")
    hx.choose("→ Close this question")
    hx.choose("Evaluate this prompt")
    hx.until(lambda: hx.text.endswith(samples.LENS))
    hx.choose("Rewrite from evaluation")
    hx.sees("Answer with one of: billing, shipping.")
    hx.is_told("6 fixed, 0 broke")


def test_every_format_reaches_the_server(hx, work):
    samples.write_all(work, samples.FAULTY)
    for name in samples.FAULTY:
        hx.keys(f":open {name}\r")
        hx.until(
            lambda name=name: any(f" {name} " in row and "●" in row for row in hx.text.split("\n"))
        )
