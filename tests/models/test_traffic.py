"""What real servers are known to answer, and what is made of it."""

import asyncio
import json
import threading
import time

import pytest
from lsprotocol import types as lsp

from promptassay.models.calls import Refused
from promptassay.models.lanes import Lanes
from tests.support.cli import measure, run, run_json, write
from tests.support.editor import connect
from tests.support.endpoint import Answer

ONE = "- {x: a, expected: red}"
SCHEMA = "---\noutput:\n  schema: {%s: integer}\n---\n{{x}}"


def refusal(message, status=400, **more):
    return Answer(status=status, body={"error": {"message": message, **more}})


async def in_flight_at_once(lanes, calls=40):
    busy, most = 0, 0

    async def call():
        nonlocal busy, most
        async with lanes.attempt():
            most = max(most, busy := busy + 1)
            await asyncio.sleep(0)
            busy -= 1

    await asyncio.gather(*(call() for _ in range(calls)))
    return most


@pytest.mark.parametrize(("status", "width"), [(429, 4), (503, 4), (500, 8)])
async def test_an_overload_halves_the_calls_in_flight_once_and_success_brings_them_back(
    status, width
):
    lanes = Lanes(8)

    async def refused():
        async with lanes.attempt():
            await asyncio.sleep(0)
            raise Refused("no", status)

    await asyncio.gather(*(refused() for _ in range(8)), return_exceptions=True)
    assert await in_flight_at_once(lanes, 8) == width
    assert await in_flight_at_once(lanes, 200) == 8


def test_a_server_with_two_slots_answers_every_case(work, endpoint):
    slots = threading.Semaphore(2)

    def target(_):
        if not slots.acquire(blocking=False):
            return Answer(status=429, headers={"retry-after-ms": "30"})
        time.sleep(0.01)
        slots.release()
        return "red"

    endpoint.script["target"] = target
    config = work.parent / "home/config.toml"
    config.write_text(config.read_text().replace("retries = 1", "retries = 4"))
    rows = "x,expected\n" + "".join(f"{n},red\n" for n in range(60))
    assert measure(write(work, "{{x}}", rows, kind="csv")).statuses == ["pass"] * 60


def test_one_retry_after_holds_for_every_call(work, endpoint):
    times = []

    def target(_):
        times.append(time.monotonic())
        if len(times) == 1:
            return Answer(status=429, headers={"Retry-After": "1"})
        return time.sleep(0.3 * (len(times) == 2)) or "red"

    endpoint.script["target"] = target
    measure(write(work, "{{x}}", "x,expected\na,red\nb,red\nc,red\n", kind="csv"), "--jobs", 2)
    assert [moment - times[0] >= 1 for moment in times[2:]] == [True, True]


@pytest.mark.parametrize(
    "answer",
    [
        refusal("You exceeded your current quota", 429, type="insufficient_quota"),
        refusal("Your credit balance is too low to access the API."),
        refusal("Budget has been exceeded! Current cost: 2", 422, type="budget_exceeded"),
    ],
)
def test_an_account_without_money_stops_the_run_at_once(endpoint, triage_file, answer):
    endpoint.script["target"] = answer
    [message] = measure(triage_file, "--jobs", 1).err.splitlines()
    assert ("credit and limits" in message, len(endpoint.calls)) == (True, 1)


@pytest.mark.parametrize(
    "answer",
    [
        Answer("re", "abort"),
        Answer("re", None, usage=(0, 0)),
        Answer("red", fault="half"),
        Answer("red", fault="trickle"),
        Answer(body={"error": {"message": "upstream failed", "code": 502}}),
    ],
)
def test_a_reply_that_broke_off_is_asked_for_again(work, home, endpoint, answer):
    (home / "config.toml").write_text("timeout = 1\n" + (home / "config.toml").read_text())
    endpoint.script["target"] = lambda _: answer if len(endpoint.calls) == 1 else "red"
    assert (measure(write(work, "{{x}}", ONE)).statuses, len(endpoint.calls)) == (["pass"], 2)


def forms(endpoint):
    return [call.body.get("response_format", {}).get("type") for call in endpoint.calls]


def test_structured_output_steps_down_one_form_at_a_time(work, endpoint):
    def target(call):
        form = call.body.get("response_format", {}).get("type")
        return refusal(f"response_format {form} is not supported") if form else '{"n": 1}'

    endpoint.script["target"] = target
    path = write(
        work, SCHEMA % "n", "[{x: a, expected: {n: 1}}, {x: b, expected: {n: 1}}]", "a.prompt"
    )
    assert measure(path, "--jobs", 1).statuses == ["pass"] * 2
    assert forms(endpoint) == ["json_schema", "json_object", None, None]
    assert ["fits this schema" in call.text for call in endpoint.calls] == [False, True, True, True]


def test_a_schema_that_is_refused_changes_nothing_for_another(work, endpoint):
    complaint = refusal("Invalid schema for response_format: 'odd' is not permitted.")
    endpoint.script["target"] = lambda call: (
        complaint if "odd" in str(call.body.get("response_format")) else "{}"
    )
    for name in ("odd", "plain"):
        write(work, SCHEMA % name, ONE, f"{name}.prompt")
    run("eval", work, "--no-fixes")
    assert forms(endpoint) == ["json_schema", "json_object", "json_schema"]


def test_one_prompts_top_p_does_not_cost_the_others_their_temperature(work, endpoint):
    both = refusal("`temperature` and `top_p` cannot both be specified for this model.")
    endpoint.script["target"] = lambda call: (
        both if {"temperature", "top_p"} <= call.body.keys() else "red"
    )
    write(work, "---\nconfig: {topP: 0.5}\n---\n{{x}}", ONE, "a.prompt")
    write(work, "Say {{x}}", ONE, "b.prompt")
    assert run("eval", work).status == 0
    assert [
        (call.body.get("temperature"), call.body.get("top_p")) for call in endpoint.calls[1:]
    ] == [(None, 0.5), (0, None)]


def test_where_stop_is_refused_the_reply_is_cut_here(work, endpoint):
    unsupported = refusal("Unsupported parameter: 'stop' is not supported with this model.")
    endpoint.script["target"] = lambda call: unsupported if "stop" in call.body else "red; or so"
    assert measure(
        write(work, "---\nconfig: {stopSequences: [';']}\n---\n{{x}}", ONE, "a.prompt")
    ).statuses == ["pass"]


def test_our_own_limit_gives_way_to_a_small_context(work, endpoint):
    words = "'max_tokens' or 'max_completion_tokens' is too large: 2048. This model's maximum context length is 1024 tokens and your request has 24 input tokens"
    endpoint.script["target"] = lambda call: (
        refusal(words) if call.body["max_tokens"] > 1000 else "red"
    )
    assert (measure(write(work, "{{x}}", ONE)).statuses, endpoint.calls[-1].body["max_tokens"]) == (
        ["pass"],
        1000,
    )


@pytest.mark.parametrize(
    ("text", "said", "status"),
    [
        ("{{x}}", "<think>blue?</think>\n\nred", "pass"),
        ("{{x}}", "blue?\n</think>\nred", "pass"),
        ("Reason in <think> tags. {{x}}", "<think>blue?</think>red", "fail"),
        (
            "{{x}}",
            Answer(body={"choices": [{"message": {"content": "red", "reasoning": "blue?"}}]}),
            "pass",
        ),
        ("{{x}}", Answer("<think>red", "length"), "error"),
        (
            "{{x}}",
            refusal(
                "Could not finish the message because max_tokens or model output limit was reached."
            ),
            "error",
        ),
    ],
)
def test_reasoning_is_no_part_of_the_reply_unless_the_prompt_asks_for_it(
    work, endpoint, text, said, status
):
    endpoint.script["target"] = said
    result = measure(write(work, text, ONE))
    assert (result.statuses, "maxReplyTokens" in result.err) == ([status], status == "error")


@pytest.mark.parametrize(("usage", "status"), [((4000, 96), "error"), ((4000, 500), "fail")])
def test_a_full_context_is_not_blamed_on_the_files_limit(work, endpoint, usage, status):
    endpoint.script["target"] = Answer("re", "length", usage=usage)
    assert measure(write(work, "---\nmax_tokens: 500\n---\n{{x}}", ONE)).statuses == [status]


def test_code_that_was_cut_to_half_the_context_is_noticed(work, endpoint):
    endpoint.script["target"] = Answer("red", usage=(2050, 1))
    assert "cut its input" in measure(write(work, "f(a[0],b.c,d->e); " * 1200 + "{{x}}", ONE)).err


def test_the_estimate_comes_before_the_spend_and_models_has_the_days_total(
    home, endpoint, triage_file
):
    with (home / "config.toml").open("a") as config:
        config.write("price = {input = 0, output = 100}\n")
    endpoint.script["target"] = Answer("billing", usage=(10, 100))
    result = run("eval", triage_file, "--no-fixes")
    assert ("estimate: 6 calls, about $0.12" in result.err, "6 calls · $0.060" in result.out) == (
        True,
        True,
    )
    assert "7 of 20,000 calls, $0.070 of $5.00" in run("models").out
    assert json.loads(run_json("models").out)[0]["today"]["calls"] == 8


def test_with_no_retries_a_busy_server_is_asked_once(work, home, endpoint):
    (home / "config.toml").write_text(
        (home / "config.toml").read_text().replace("retries = 1", "retries = 0")
    )
    endpoint.script["target"] = Answer(status=429)
    assert (measure(write(work, "{{x}}", ONE)).statuses, len(endpoint.calls)) == (["error"], 1)


async def test_a_wait_shows_in_the_progress_and_can_be_cancelled(work, endpoint):
    endpoint.script["target"] = Answer(status=429, headers={"Retry-After": "50"})
    async with connect(work) as editor:
        editor.save(editor.open(write(work, "Say {{x}}", ONE)))
        waiting = await editor.until(
            lambda: [
                t for t, news in editor.progress if "again in 50 s" in (news.get("message") or "")
            ]
        )
        editor.client.window_work_done_progress_cancel(lsp.WorkDoneProgressCancelParams(waiting[0]))
        await editor.idle()
    assert len(endpoint.calls) == 1


def test_a_judge_whose_input_was_cut_gives_an_error(work, endpoint):
    verdict = Answer('{"reason": "r", "pass": true}', usage=(500, 9))
    endpoint.script |= {"target": "word " * 3000, "criteria": verdict}
    result = measure(write(work, "{{x}}", "criteria: [{must: Is kind}]\ntests: [x: a]"))
    assert (result.statuses, "cut its input" in result.err) == (["error"], True)


async def test_a_key_that_is_edited_is_used_without_a_restart(work, home, endpoint):
    with (home / "config.toml").open("a") as config:
        config.write('apiKeyEnv = "TEAM_KEY"\n')
    endpoint.script["target"] = Answer(status=401)
    async with connect(work) as editor:
        uri = editor.open(write(work, "Say {{x}}", ONE))
        for key in ("the-first", "the-second"):
            (work / ".env").write_text(f"TEAM_KEY={key}")
            await editor.command("evaluate", uri)
    assert [call.headers["authorization"] for call in endpoint.calls] == [
        "Bearer the-first",
        "Bearer the-second",
    ]


def test_a_refusal_for_reasoning_is_no_result_under_the_files_limit_either(work, endpoint):
    endpoint.script["target"] = refusal(
        "Could not finish the message because max_tokens was reached."
    )
    tests = "[{x: a, assert: [{type: not-contains, value: sorry}]}]"
    assert measure(write(work, "---\nmax_tokens: 50\n---\n{{x}}", tests)).statuses == ["error"]


@pytest.mark.parametrize(
    "reason", ["cancelled", "tool_calls", "content_filter", "insufficient_system_resource"]
)
def test_an_ending_that_is_not_known_to_be_good_is_an_error(work, endpoint, reason):
    endpoint.script["target"] = Answer("red", reason)
    assert measure(write(work, "{{x}}", ONE)).statuses == ["error"]


def test_a_round_count_of_tokens_alone_raises_no_alarm(work, endpoint):
    endpoint.script["target"] = Answer("red", usage=(1024, 1))
    assert measure(
        write(work, "Пожалуйста, отвечайте подробно. " * 160 + "{{x}}", ONE)
    ).statuses == ["pass"]


@pytest.mark.parametrize("answer", [Answer("red", fault="cut"), Answer(status=504)])
def test_a_reply_that_was_lost_on_its_way_through_litellm_counts_at_its_worst(
    work, serve, monkeypatch, answer
):
    endpoint = serve(target=answer)
    monkeypatch.setenv("OPENAI_API_KEY", "x")
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    result = measure(
        write(work, "{{x}}", ONE), "--model", "openai/gpt-5.4-mini", "--max-cost", 0.02
    )
    assert (len(endpoint.calls), "Stopped at the cap" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("answer", "calls"),
    [
        (Answer(body="<html>Log in</html>"), 6),
        (Answer(status=429, headers={"Retry-After": "120"}), 1),
    ],
)
def test_what_ends_a_run_ends_it_for_every_file(work, endpoint, answer, calls):
    endpoint.script["target"] = answer
    for name in "ab":
        write(
            work,
            name + " {{x}}",
            "x,expected\n" + "".join(f"{n},red\n" for n in range(20)),
            f"{name}.prompt",
            "csv",
        )
    assert (run("eval", work, "--jobs", 1).status, len(endpoint.calls)) == (2, calls)


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        (Answer(None, "content_filter", usage=(9, 100)), "· $0.010"),
        (Answer(status=504), "· at most $0.41"),
        (Answer("red", usage=(9, 10**30)), "· $2.05"),
    ],
)
def test_the_spend_is_what_was_reported_within_belief_or_is_called_a_bound(
    work, home, endpoint, answer, says
):
    with (home / "config.toml").open("a") as config:
        config.write("price = {input = 0, output = 100}\n")
    endpoint.script["target"] = answer
    assert says in run("eval", write(work, "{{x}}", ONE)).out


def test_a_refusal_names_the_file_that_set_the_cap(work, endpoint, triage_file):
    (work / "promptassay.toml").write_text("maxCallsPerDay = 1")
    assert "`maxCallsPerDay` in promptassay.toml" in run("eval", triage_file).err
