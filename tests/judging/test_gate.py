"""`compare` against a git revision: the gate for a pull request."""

import json
import re
import subprocess

import pytest

from tests.support import triage
from tests.support.cli import run, run_json, tree
from tests.support.comparing import GOOD, OPEN, compare, passes_with


def git(folder, *arguments):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def commit(folder):
    git(folder, "init", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "prompts")


def gate(*arguments):
    result = run_json("compare", *arguments)
    return result, {report["path"]: report for report in json.loads(result.out)}


def test_the_gate_runs_what_changed(work, endpoint):
    partial, body = f"{triage.LABELS_LINE}\n", "{{> labels}}\nMessage: {{message}}"
    tree(work, {"p/_labels.prompt": partial, "p/a.prompt": body, "q/untested.prompt": "Hi {{x}}"})
    for name in ("p/a", "q/same", "q/moved", "q/fewer", "q/gone"):
        tree(
            work,
            {f"{name}.tests.csv": triage.TESTS}
            | ({} if name == "p/a" else {f"{name}.prompt": f"{name} {name} {name}\n{GOOD}"}),
        )
    commit(work)
    assert gate("--against=main")[1] == {}

    tree(
        work,
        {
            "p/_labels.prompt": "Be brief.\n",
            "q/untested.prompt": "Hello {{x}}",
            "q/fewer.tests.csv": triage.TESTS.rsplit("\n", 2)[0],
        },
    )
    tree(
        work,
        {"q/new.prompt": "Something else entirely: {{x}}", "q/new.tests.csv": "x,expected\na,b\n"},
    )
    for suffix in (".prompt", ".tests.csv"):
        (work / f"q/moved{suffix}").rename(work / f"q/renamed{suffix}")
        (work / f"q/gone{suffix}").unlink()
    result, reports = gate(".", "--against=main")
    assert sorted(reports) == [
        "p/a.prompt",
        "q/fewer.prompt",
        "q/gone.prompt",
        "q/new.prompt",
        "q/untested.prompt",
    ]
    assert (result.status, reports["p/a.prompt"]["verdict"]["outcome"]) == (1, "worse")
    assert reports["q/fewer.prompt"]["weakenedTests"] == [
        "case 6 (tracking has not moved for days) was removed"
    ]
    assert reports["q/gone.prompt"]["weakenedTests"] == ["it was removed, with 6 cases"]
    assert "is new" in reports["q/new.prompt"]["notices"][0]
    assert [
        gate("q", "--against=main", *more)[0].status for more in ([], ["--fail-on=weakened"])
    ] == [0, 1]


def test_one_broken_case_fails_the_gate_without_a_verdict(work, endpoint, triage_file):
    triage_file.write_text(GOOD)
    commit(work)
    triage_file.write_text(f"Hm. {GOOD}")
    endpoint.script["target"] = lambda call: (
        "?" if "Hm." in call.text and "courier" in call.text else triage.target(call)
    )
    result = compare(triage_file, "HEAD")
    assert (result.status, result.report["verdict"]["outcome"]) == (1, "inconclusive")
    assert compare(triage_file, "HEAD", more=["--fail-on=worse"]).status == 0


@pytest.mark.parametrize("base", ["main", "main...", "origin/main"])
def test_a_shallow_clone_is_told_what_to_fetch(work, endpoint, triage_file, monkeypatch, base):
    commit(work)
    git(work, "checkout", "-b", "topic")
    triage_file.write_text(GOOD)
    git(work, "commit", "-am", "labels")
    git(work.parent, "clone", "--depth=1", work.as_uri(), "clone")
    monkeypatch.chdir(clone := work.parent / "clone")
    [advice] = re.findall(r"`git (fetch .*?)`", run("compare", f"--against={base}").err)
    git(clone, *advice.split())
    assert gate(f"--against={base}")[1]["triage.prompt"]["verdict"]["outcome"] == "better"


BAD = "Bad {{x}}"


@pytest.mark.parametrize(
    ("change", "weakened"),
    [
        ({"a.md": "Bad {{y}}", "a.tests.yaml": OPEN.replace("x:", "y:")}, None),
        ({"a.md": None, "a.prompt": BAD}, None),
        ({"a.md": None, "a.tests.yaml": None, "b.md": "B\n{{x}}?", "b.tests.yaml": OPEN}, None),
        ({"a.md": BAD, ".gitignore": "a.md"}, None),
        ({"promptassay.toml": 'model = "big"'}, None),
        ({"a.md": BAD, "promptassay.toml": 'exclude = ["a.md"]'}, "it was excluded, with 6 cases"),
        ({"a.tests.yaml": f"modality: image\n{OPEN}"}, "no case runs with the modality image"),
    ],
)
def test_a_break_does_not_slip_through_the_gate(work, endpoint, second_model, change, weakened):
    endpoint.script |= {
        "target": passes_with("Good"),
        "review": [{"reason": "r", "pass": True}] * 4,
    }
    second_model.script["target"] = "no"
    tree(work, {"a.md": "Good {{x}}", "a.tests.yaml": OPEN})
    commit(work)
    for name, text in change.items():
        (work / name).write_text(text) if text else (work / name).unlink()
    result, reports = gate("--against=main", f"--fail-on={'weakened' if weakened else 'broken'}")
    [report] = reports.values()
    assert (result.status, report.get("weakenedTests", [])) == (1, [weakened] if weakened else [])


def test_a_case_that_the_prompt_now_quotes_is_a_weakening(work, endpoint, triage_file):
    triage_file.write_text(GOOD)
    commit(work)
    message, label = next(iter(triage.CASES.items()))
    triage_file.write_text(f"For “{message}”, say {label}.\n{GOOD}")
    assert compare(triage_file, "main").report["weakenedTests"] == [
        "case 1 no longer counts, as the prompt quotes it"
    ]
