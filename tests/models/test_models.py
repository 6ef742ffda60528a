"""Choosing a model, the cache, the caps, keys, and servers that misbehave."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from promptassay.config import Cap
from promptassay.store.history import History
from promptassay.text.secrets import find_secret
from tests.support import triage
from tests.support.cli import measure, run, run_json, write
from tests.support.endpoint import Answer

ONE_CASE = "- {x: a, expected: red}"
KEY = "sk-Test0123456789abcdefghijklmnopqrstuvwxyz"


def configure(home, text):
    (home / "config.toml").write_text(text + "\n" + (home / "config.toml").read_text())


def test_a_stored_reply_stands_in_only_for_the_very_same_call(work, serve):
    red, blue = serve(target="red"), serve(target="blue", criteria={"reason": "r", "pass": True})
    path = write(work, "Colour of {{x}}?", ONE_CASE)
    assert measure(path, "--base-url", red.url).statuses == ["pass"]
    assert measure(path, "--base-url", blue.url).report["cases"][0]["output"] == "blue"
    usage = measure(path, "--base-url", f"{blue.url}/v1/").report["usage"]
    assert (usage["calls"], usage["cached"]) == (0, 1)

    for rubric in ("Is a colour", "Is one word"):
        write(
            work,
            "Colour of {{x}}?\r\n",
            f"- {{x: a, assert: [{{type: llm-rubric, value: {rubric}}}]}}",
        )
        measure(path, "--base-url", blue.url, "--trust-judge")
    assert [call.kind for call in blue.calls] == ["target", "criteria", "criteria"]

    write(work, "---\ntemperature: 0.5\n---\nColour of {{x}}?", ONE_CASE)
    measure(path, "--base-url", red.url)
    assert [call.body["temperature"] for call in red.calls] == [0, 0.5]


def test_who_chooses_the_target(work, home, serve, monkeypatch):
    endpoint = serve(target="red")
    monkeypatch.setenv("PROMPTASSAY_BASE_URL", endpoint.url)
    path = write(work, "{{x}}", ONE_CASE)

    def target(*flags):
        name = measure(path, *flags).report["evaluation"]["metadata"]["model"]
        assert endpoint.calls[-1].body["model"] == name
        return name

    assert target() == "local"
    (home / "config.toml").write_text('model = "users"')
    assert target() == "users"
    write(work, "---\nmodel: files\n---\n{{x}}")
    assert target() == "files"
    (work / "promptassay.toml").write_text(
        '\ufeffmodel = "workspaces"\r\n[[overrides]]\r\nfiles = "b*"\r\nmodel = "other"'
    )
    assert target() == "workspaces"
    (work / "promptassay.toml").write_text(
        'model = "workspaces"\n[[overrides]]\nfiles = "a*"\nmodel = "globs"'
    )
    assert target() == "globs"
    assert target("--model", "flags") == "flags"


def test_a_repository_cannot_set_an_endpoint_raise_a_cap_or_choose_a_download(
    work, home, endpoint, serve, triage_file
):
    other = serve()
    configure(home, "maxCallsPerCommand = 3")
    settings = work / "promptassay.toml"
    settings.write_text(
        f'maxCallsPerCommand = 99\nbaseUrl = "{other.url}"\n[models.mock]\nbaseUrl = "{other.url}"'
    )
    (work / ".env").write_text(f"PROMPTASSAY_BASE_URL={other.url}")
    result = measure(triage_file)
    assert "could pass the cap of 3 calls" in result.err
    assert "`models` in promptassay.toml was ignored" in result.err
    assert measure(triage_file, "--max-calls", "6").statuses == ["fail"] * 6

    settings.write_text('model = "local:someone/huge"')
    assert "only you can choose a download" in measure(triage_file).err
    assert other.calls == []


@pytest.mark.parametrize(
    ("text", "says"),
    [("modle = 'x'", "`modle` in"), ("jobs = 0", "greater than 0"), ("model = ", "not valid TOML")],
)
def test_a_fault_in_the_config_is_named(home, triage_file, text, says):
    (home / "config.toml").write_text(text)
    result = run("eval", triage_file)
    assert (result.status, says in result.err) == (2, True)


def test_no_key_gives_one_message_and_no_score(triage_file, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    result = run_json("eval", triage_file, "--model", "googleai/gemini-flash-latest")
    [message] = result.err.splitlines()
    assert "Set GEMINI_API_KEY" in message
    assert "openai/gpt-5.4-mini, local" in message
    assert (result.status, "evaluation" in result.report) == (2, False)


def test_a_key_comes_from_the_environment_then_from_dotenv_and_is_never_shown(
    work, home, serve, monkeypatch
):
    endpoint = serve(
        target=lambda call: Answer(status=401, body={"error": call.headers["authorization"]})
    )
    (home / "config.toml").write_text(
        f'model = "m"\n[models.m]\nbaseUrl = "{endpoint.url}"\napiKeyEnv = "TEAM_KEY"'
    )
    path = write(work, "{{x}}", ONE_CASE)
    monkeypatch.setenv("OTHER", "another-providers-key")
    monkeypatch.chdir(home)
    for value in ("first-key", "${OTHER}"):
        (work / ".env").write_text(f"\ufeffTEAM_KEY={value}\r\n")
        result = measure(path)
        assert endpoint.calls[-1].headers["authorization"] == f"Bearer {value}"
        assert f"TEAM_KEY in {work / '.env'}" in result.err
        assert value not in result.err + result.out
    monkeypatch.setenv("TEAM_KEY", "from-the-environment")
    measure(path)
    assert endpoint.calls[-1].headers["authorization"] == "Bearer from-the-environment"


def test_a_providers_key_does_not_go_to_a_base_url(work, serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    endpoint = serve(target="red")
    measure(
        write(work, "{{x}}", ONE_CASE), "--model", "openai/gpt-5.4-mini", "--base-url", endpoint.url
    )
    assert "authorization" not in endpoint.calls[0].headers


def test_a_request_that_holds_a_secret_is_not_sent(work, endpoint):
    result = run_json(
        "eval",
        write(work, "{{x}}", f"[{{x: {KEY}, expected: a}}, {{x: sk-your-key-here, expected: a}}]"),
    )
    assert result.statuses == ["error", "fail"]
    assert not any(KEY in call.text for call in endpoint.calls)
    assert KEY not in result.err + result.out


@pytest.mark.parametrize(
    ("given", "used"), [("", "/v1"), ("/v1", "/v1"), ("/v1/", "/v1"), ("/api/x", "/api/x")]
)
def test_base_urls(work, serve, given, used):
    endpoint = serve(target="red")
    measure(write(work, "{{x}}", ONE_CASE), "--base-url", endpoint.url + given)
    assert endpoint.calls[0].path == f"{used}/chat/completions"


def test_a_200_without_choices_is_an_error_that_shows_the_url(work, endpoint):
    endpoint.script["target"] = Answer(body={"error": "no route"})
    result = measure(write(work, "{{x}}", ONE_CASE))
    assert result.statuses == ["error"]
    assert (
        f"{endpoint.url}/v1/chat/completions gave no completion: {{'error': 'no route'}}"
        in result.err
    )


def test_loopback_skips_the_proxy(endpoint, serve, triage_file, monkeypatch):
    proxy = serve(target=Answer(status=502))
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    assert (measure(triage_file).statuses, proxy.calls) == (["fail"] * 6, [])


def test_retry_after_is_waited_out(work, endpoint):
    times = []

    def busy_once(call):
        times.append(time.monotonic())
        return "red" if len(times) > 1 else Answer(status=429, headers={"Retry-After": "1"})

    endpoint.script["target"] = busy_once
    assert measure(write(work, "{{x}}", ONE_CASE)).statuses == ["pass"]
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        (Answer(status=429, headers={"Retry-After": "43200"}), "43,200 s"),
        (Answer(status=404), "Check the model's name"),
        (Answer(status=401), "refused access"),
    ],
)
def test_a_hopeless_refusal_stops_the_run_at_once(endpoint, triage_file, answer, says):
    endpoint.script["target"] = answer
    result = run("eval", triage_file, "--jobs", "1")
    [message] = result.err.splitlines()
    assert says in message
    assert (result.status, len(endpoint.calls), "score" in result.out.replace("scored", "")) == (
        2,
        1,
        False,
    )


def test_a_rerun_repeats_only_what_failed(endpoint, triage_file):
    endpoint.script["target"] = lambda call: (
        Answer(status=500) if "parcel" in call.text else "billing"
    )
    assert measure(triage_file).statuses.count("error") == 1
    endpoint.script["target"] = "billing"
    assert measure(triage_file).report["usage"]["calls"] == 1


@pytest.mark.parametrize(
    ("refused", "complaint", "instead"),
    [
        (
            "max_tokens",
            "'max_tokens' is not supported. Use 'max_completion_tokens'.",
            "max_completion_tokens",
        ),
        ("temperature", "'temperature' does not support 0 with this model.", "model"),
        ("response_format", "response_format is unavailable", "Reply with JSON only that fits"),
    ],
)
def test_a_servers_refusal_is_learned_once(work, endpoint, refused, complaint, instead):
    endpoint.script["target"] = lambda call: (
        Answer(status=400, body={"error": {"message": complaint}})
        if refused in call.body
        else '{"n": 1}'
    )
    path = write(
        work,
        "---\noutput:\n  schema: {n: integer}\n---\n{{x}}",
        "[{x: a, expected: {n: 1}}, {x: b, expected: {n: 1}}]",
        "a.prompt",
    )
    assert measure(path, "--jobs", "1").statuses == ["pass", "pass"]
    assert [refused in call.body for call in endpoint.calls] == [True, False, False]
    assert instead in str(endpoint.calls[-1].body)


def test_an_unrelated_400_is_not_retried(work, endpoint):
    endpoint.script["target"] = Answer(status=400)
    assert (measure(write(work, "{{x}}", ONE_CASE)).statuses, len(endpoint.calls)) == (["error"], 1)


@pytest.mark.parametrize(("tokens", "status"), [(4096, "error"), (0, "pass"), (9000, "pass")])
def test_an_input_that_the_server_cut_is_an_error(work, endpoint, tokens, status):
    endpoint.script["target"] = Answer("red", usage=(tokens, 1))
    assert measure(write(work, "word " * 8000 + "{{x}}", ONE_CASE)).statuses == [status]


def test_calls_overlap_up_to_jobs_and_no_further(endpoint, triage_file):
    together, counts, active = threading.Barrier(3, timeout=20), [], []

    def target(call):
        active.append(call)
        counts.append(len(active))
        together.wait()
        active.pop()
        return "billing"

    endpoint.script["target"] = target
    assert "error" not in measure(triage_file, "--jobs", "3").statuses
    assert max(counts) == 3


def test_the_call_cap_counts_retries(endpoint, triage_file):
    endpoint.script["target"] = Answer(status=500)
    result = measure(triage_file, "--max-calls", "8")
    assert len(endpoint.calls) == 8
    assert "Stopped at the cap of 8 calls" in result.err


@pytest.fixture
def priced(home, endpoint):
    with (home / "config.toml").open("a") as config:
        config.write("price = {input = 0, output = 10}\n")
    return endpoint


def test_a_dry_run_and_work_over_the_cap_call_nothing(priced, triage_file):
    assert run_json("eval", triage_file, "--dry-run").report["estimate"] == {
        "calls": 6,
        "cost": 0.012,
    }
    result = measure(triage_file, "--max-cost", "0.01")
    assert (result.status, priced.calls) == (2, [])
    assert "6 calls, about $0.012" in result.err


def test_each_call_reserves_its_worst_case(priced, triage_file):
    priced.script["target"] = Answer("billing", usage=(10, 2048))
    result = measure(triage_file, "--max-cost", "0.05")
    assert (len(priced.calls), result.report["usage"]["cost"]) == (2, 0.04096)

    priced.script["target"] = triage.target  # short replies give back what they did not use
    assert "error" not in measure(triage_file, "--max-cost", "0.05").statuses


def test_the_days_cap_holds_over_commands(home, endpoint, triage_file):
    configure(home, "maxCallsPerDay = 10")
    measure(triage_file)
    assert "10 calls a day" in measure(triage_file, "--no-cache", "--max-calls", "99").err
    assert len(endpoint.calls) == 6


def test_the_ledger_and_version_numbers_hold_across_connections(home):
    def spend(worker):
        history = History(home)
        numbers = [history.record(home / "a", f"{worker} {n}", "test") for n in range(10)]
        granted = sum(history.reserve("today", 0.25, Cap(5, 999)) for _ in range(20))
        history.close()
        return numbers, granted

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(spend, range(4)))
    assert sorted(n for numbers, _ in results for n in numbers) == list(range(1, 41))
    assert sum(granted for _, granted in results) == 20


def test_litellm_failures_are_told_apart(work, serve, monkeypatch, triage_file):
    endpoint = serve(target=Answer(status=401))
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_BASE", endpoint.url)
    flags = ("--model", "anthropic/claude-haiku-4-5", "--jobs", "1")
    assert "Check ANTHROPIC_API_KEY in the environment" in measure(triage_file, *flags).err
    assert [call.headers["x-api-key"] for call in endpoint.calls] == [KEY]
    endpoint.close()
    [message] = measure(triage_file, *flags).err.splitlines()
    assert f"Cannot reach {endpoint.url}" in message


@pytest.mark.parametrize(
    "text", [f"密钥是{KEY}", f"a\\n{KEY}", "-----BEGIN PRIVATE KEY-----\\nMIIEvQIBADANBgkqhkiG9w0B"]
)
def test_a_secret_is_found_in_any_surroundings(text):
    assert find_secret(text)


def test_a_complaint_about_one_value_changes_nothing_for_other_prompts(work, endpoint):
    endpoint.script["target"] = lambda call: (
        Answer(status=400, body={"error": "temperature must be at most 2"})
        if call.body["temperature"] > 2
        else "red"
    )
    write(work, "---\ntemperature: 7\n---\n{{x}}", ONE_CASE, "a.md")
    write(work, "{{x}}", ONE_CASE, "b.md")
    assert measure(work).status == 2
    assert [call.body["temperature"] for call in endpoint.calls] == [7, 0]


def test_each_workspace_under_a_folder_keeps_its_caps(work, endpoint):
    (inner := work / "inner").mkdir()
    (inner / "promptassay.toml").write_text("maxCallsPerCommand = 1")
    write(work, "outer {{x}}", ONE_CASE)
    write(inner, "inner {{x}}", ONE_CASE)
    measure(work)
    assert [call.text for call in endpoint.calls] == ["outer a"]


def test_the_default_model_is_not_downloaded_for_a_review_that_it_cannot_do(work, tmp_path):
    result = run("eval", write(work, "Do {{x}}"))
    [message] = result.err.splitlines()
    assert "write some in a.tests.csv, or choose a stronger `judge`" in message
    assert (result.status, (tmp_path / "models").exists()) == (2, False)
