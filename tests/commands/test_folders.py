"""Several files in one command: side by side, under one account."""

import json
import subprocess
import threading

import pytest

from tests.support.cli import measure, write
from tests.support.endpoint import Answer
from tests.support.tools import COMMAND

CASES = "x,expected\n1,ok\n2,ok\n"


def folder(work, files, tests=CASES, kind="csv"):
    for number in range(files):
        write(work, f"File {number}: {{{{x}}}}", tests, f"f{number}.md", kind)
    return work


def test_files_run_side_by_side_and_each_has_its_own_usage(work, endpoint):
    all_three = threading.Barrier(6, timeout=30)
    endpoint.script["target"] = lambda call: all_three.wait() >= 0 and "ok"
    result = measure(folder(work, 3))
    reports = json.loads(result.out)
    assert [(r["path"], r["usage"]["calls"]) for r in reports] == [
        (f"f{n}.md", 2) for n in range(3)
    ]
    assert result.status == 0


@pytest.mark.parametrize("cap", [3, 7, 9, 12])
def test_a_cap_refuses_the_last_files_whole(work, endpoint, cap):
    endpoint.script["target"] = "ok"
    reports = json.loads(measure(folder(work, 6), f"--max-calls={cap}").out)
    assert ["errors" in report for report in reports] == [n >= cap // 2 for n in range(6)]
    assert len(endpoint.calls) == cap // 2 * 2


def test_a_refused_key_ends_all_files_after_the_calls_in_flight(work, endpoint):
    endpoint.script["target"] = Answer(status=401)
    result = measure(folder(work, 12), "--jobs=2")
    assert (result.err.count("refused access"), len(endpoint.calls)) == (1, 2)


def test_a_judge_sits_one_exam_for_all(work, home, endpoint):
    config = home / "config.toml"
    config.write_text(config.read_text().replace("trusted = true", ""))

    def passes_all(call):
        asked = call.body["response_format"]["json_schema"]["schema"]["properties"]
        return [{"reason": "Fine.", "pass": True}] * asked.get("verdicts", {}).get("minItems", 1)

    endpoint.script |= {"target": "ok", "criteria": passes_all}
    measure(folder(work, 4, "criteria: [must: Is kind]\ntests: [x: 1]", "yaml"))
    papers = [call.text for call in endpoint.of("criteria")]
    assert papers and len(papers) == len(set(papers))


def test_checking_many_files_at_once_finds_the_same_as_checking_few(work):
    texts = ["Hi {{open", "Be kind. TODO: add examples", "Be kind."]
    paths = [write(work, f"{n}. {texts[n % 3]}", name=f"f{n:03}.prompt") for n in range(210)]

    def check(*files):
        command = [COMMAND, "check", *files, "--format", "json"]
        return json.loads(subprocess.run(command, capture_output=True).stdout)

    assert (together := check(work)) == check(*paths[:105]) + check(*paths[105:])
    assert sum(bool(report.get("findings")) for report in together) == 140
